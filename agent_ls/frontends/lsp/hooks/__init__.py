"""The hook workbench, as a language server offers it."""
