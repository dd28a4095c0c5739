"""Learns WordPiece vocabularies: from texts to word counts, and from those to a pipeline."""
