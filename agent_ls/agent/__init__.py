"""The agent loop, and the one pipeline to a tool and the one to a model."""
