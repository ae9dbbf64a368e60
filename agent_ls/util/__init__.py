"""Helpers that know nothing of the agent: files, processes, HTTP, text, the operating system."""
