"""Reads what `wordsaw encode` wrote, and makes batches of it for training."""
