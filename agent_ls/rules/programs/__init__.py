"""What well-known programs do with their arguments. docs/reference/shell-commands.md lists them."""
