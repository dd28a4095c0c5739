include "kernel/native.py"
include "kernel/packing.py"
