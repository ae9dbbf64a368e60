"""What a front end may do with a project's hooks. These classes keep no state."""
