"""The parts of `_kernel.pyx`. Other kernels include `native`, `jobs`, `objects` and the two for UTF-8 too."""
