"""What each release promised, in a folder of its own that never changes."""
