"""The files as the agent sees them, and the commands that it runs among them."""
