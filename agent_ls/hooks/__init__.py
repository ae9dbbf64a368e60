"""Matches, runs and merges hooks. It knows no dialect."""
