"""Helps people write, check and try hooks. It knows no editor."""
