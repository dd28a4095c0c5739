include "../columns/kernel/native.py"
include "kernel/spellings.py"
include "kernel/split_words.py"
include "kernel/renumbering.py"
