"""The parts of `_scanner.pyx`. docs/architecture.md tells how they fit together."""
