"""Networks and their training. Needs the `train` extra."""
