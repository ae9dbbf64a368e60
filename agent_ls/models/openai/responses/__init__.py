"""The formats of the Responses API."""
