"""The back end for Anthropic's Messages API."""
