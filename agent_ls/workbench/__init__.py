"""Helps people write, check and try hooks, independent of any editor."""
