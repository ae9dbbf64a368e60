"""Permission rules, shell commands, and the decision on what may run."""
