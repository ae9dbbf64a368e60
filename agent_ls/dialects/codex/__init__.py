"""Codex's dialect."""
