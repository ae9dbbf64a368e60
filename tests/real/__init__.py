"""Checks against real programs that the suite does not install. Each module is a script."""
