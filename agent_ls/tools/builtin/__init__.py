"""Our own tools, one in each file, and the helpers that several of them share."""
