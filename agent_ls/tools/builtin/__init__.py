"""Our own tools, one in each file. Those that share helpers have a folder."""
