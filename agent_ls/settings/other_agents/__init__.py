"""Reads other agents' restrictions, and says which parts of their set-ups are not in force."""
