"""The `rlzoo` command: arguments and printing."""
