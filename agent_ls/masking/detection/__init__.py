"""Finds secret values: in variables and files by their names, and in any text by their shapes."""
