include "kernel/native.py"
include "kernel/buffers.py"
include "kernel/packing.py"
