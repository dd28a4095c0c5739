"""Character tables and letter case."""
