"""The hook dialects of other agents, as pure translation."""
