"""The turn loop, and the one path to a tool and to a model."""
