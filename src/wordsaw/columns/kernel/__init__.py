"""The parts of `_kernel.pyx`. Other kernels include `native`, `jobs`, `utf8` and `objects` too."""
