"""The parts of `_lines.pyx`."""
