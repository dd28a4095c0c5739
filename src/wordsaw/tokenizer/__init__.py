"""The tokenizers that users call."""
