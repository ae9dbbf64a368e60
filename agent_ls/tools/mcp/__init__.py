"""Tools of MCP servers, on the official `mcp` package."""
