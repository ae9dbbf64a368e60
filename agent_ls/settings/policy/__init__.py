"""What the administrator's settings file demands, and how it limits the other files."""
