"""`agent-ls report`."""
