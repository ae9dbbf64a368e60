"""Keeps secret values from the models, and puts them back where a call may have them."""
