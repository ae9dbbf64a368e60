"""Finds, parses and merges settings files, and keeps the record of trust."""
