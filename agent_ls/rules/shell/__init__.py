"""Reads a shell command line: its syntax, its words, and all that it may run and open."""
