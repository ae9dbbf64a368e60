"""Builds a session from the settings, runs its turns, and stores it."""
