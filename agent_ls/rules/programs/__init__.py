"""What well-known programs do with their arguments. docs/shell-commands.md lists them."""
