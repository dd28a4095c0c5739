"""The parts of the kernel that assembles rows."""
