include "../../columns/kernel/native.py"
include "kernel/copying.py"
include "kernel/masks.py"
