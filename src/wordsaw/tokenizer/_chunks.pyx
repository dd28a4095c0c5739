include "../columns/kernel/native.py"
include "../columns/kernel/jobs.py"
include "kernel/boundaries.py"
include "kernel/cuts.py"
