"""Merges the sections of the settings that have rules of their own."""
