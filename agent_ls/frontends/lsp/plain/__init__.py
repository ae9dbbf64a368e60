"""The agent for an editor that knows only standard LSP."""
