"""Compiled parts of the tokenizer."""
