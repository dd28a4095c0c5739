"""From the tokens of each text to rows for a model: pairs, truncation, windows, padding and alignment."""
