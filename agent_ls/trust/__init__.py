"""Whether a project's hooks and settings are trusted, and the questions that decide it."""
