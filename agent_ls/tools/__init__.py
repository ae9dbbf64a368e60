"""What a tool is, our built-in tools, and the tools of MCP servers."""
