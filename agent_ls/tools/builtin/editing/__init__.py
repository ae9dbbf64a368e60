"""Changes files: `replace` and `write_file`."""
