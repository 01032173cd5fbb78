"""The `thzbeam` command."""
