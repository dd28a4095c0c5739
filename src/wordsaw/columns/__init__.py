"""Texts in, ragged results out, and the threads between: the way in and out of every kernel."""
