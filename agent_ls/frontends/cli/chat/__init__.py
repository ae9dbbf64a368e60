"""`agent-ls chat`: an interactive chat in the terminal."""
