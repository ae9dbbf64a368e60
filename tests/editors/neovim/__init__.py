"""Real Neovim, set up by the snippets in the docs."""
