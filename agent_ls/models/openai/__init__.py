"""The back end for Chat Completions: OpenAI, Ollama, vLLM, llama.cpp, OpenRouter and others."""
