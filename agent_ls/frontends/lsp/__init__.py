"""The LSP front end: the only place that imports pygls and lsprotocol."""
