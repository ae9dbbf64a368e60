"""A package, so that the shared window and its event loop end before other tests start."""
