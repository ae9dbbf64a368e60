"""Finds files and lines: `grep_search`, `glob` and `list_directory`."""
