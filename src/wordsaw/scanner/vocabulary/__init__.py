"""A vocabulary in one compact table, and the readers that fill it from the bytes of a file."""
