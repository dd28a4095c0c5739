"""Reads and writes a tokenizer's files."""
