"""One module per command, holding a function of the same name.

A command imports the engine inside its function, so that `thzbeam --help` loads none of it.
"""
