"""The backend for Linux: bubblewrap, its mounts, and a network namespace for each chat."""
