"""Every message between the server and an editor. scripts/generate.py publishes these."""
