"""Finds, parses and merges settings files."""
