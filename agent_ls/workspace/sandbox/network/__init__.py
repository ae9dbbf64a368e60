"""The ways out of a chat's network and into it: the proxy, and forwarded ports."""
