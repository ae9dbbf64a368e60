"""The Agent Client Protocol front end: the only place that imports `acp`."""
