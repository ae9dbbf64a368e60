"""The checks of `agent-ls doctor`."""
