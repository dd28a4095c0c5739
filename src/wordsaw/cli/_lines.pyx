include "../columns/kernel/native.py"
include "kernel/spelling.py"
include "kernel/fields.py"
