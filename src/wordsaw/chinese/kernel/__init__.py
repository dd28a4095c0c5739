"""The parts of the extensions of `wordsaw.chinese`."""
