"""Reads the hooks in the settings, finds their scripts, and decides which are on."""
