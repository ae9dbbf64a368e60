"""The shape of our settings file, as pydantic models."""
