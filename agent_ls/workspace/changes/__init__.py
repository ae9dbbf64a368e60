"""Finds what calls have changed in the workspace, and puts it back."""
