"""The one pipeline to a model, and the steps that are built on it."""
