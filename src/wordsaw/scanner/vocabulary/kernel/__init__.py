"""Compiled parts of the vocabulary."""
