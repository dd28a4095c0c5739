"""One module per area, with a list `CELLS`. Its docstring is the title and text of its section in the docs.

A peer's environment imports these modules too, so they import libraries only inside functions.
"""
