include "../../columns/kernel/native.py"
include "../vocabulary/kernel/lookups.py"
include "kernel/joiner.py"
