"""Reads the MCP servers in the settings, and chooses those that run."""
