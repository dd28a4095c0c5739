"""The one compiled engine, from text to tokens."""
