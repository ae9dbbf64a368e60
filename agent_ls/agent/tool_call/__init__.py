"""The one pipeline to a tool: hooks, rules, approval, the run and its result."""
