"""Confines commands: their files, their sockets and their network."""
