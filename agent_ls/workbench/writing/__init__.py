"""Writes hooks, rules, scripts and cases, at the user's command."""
