"""Reads files: `read_file`, and a file's text as all the file tools see it."""
