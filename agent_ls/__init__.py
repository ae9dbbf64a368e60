"""A coding agent in a language server. Every Python name in this package is private."""

__version__ = "0.2.0"
