"""The formats of Chat Completions."""
