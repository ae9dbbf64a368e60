"""The editor's open files: which are unsaved, and which changes the user typed."""
