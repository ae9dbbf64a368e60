"""The tools that use the editor's language servers."""
