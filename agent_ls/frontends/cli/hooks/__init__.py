"""`agent-ls hooks`: what is loaded, what is wrong with it, and what it would do."""
