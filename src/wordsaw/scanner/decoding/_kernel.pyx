include "../../columns/kernel/native.py"
include "kernel/lookups.py"
include "kernel/joiner.py"
