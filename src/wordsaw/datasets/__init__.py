"""Whole corpora: reading files, a lazy pipeline over their rows, and writing token ids to disk."""
