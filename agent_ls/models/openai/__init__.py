"""The back end for OpenAI's two APIs, which Ollama, vLLM, OpenRouter and others speak too."""
