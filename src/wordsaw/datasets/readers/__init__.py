"""One reader for each file format. All give blocks, which any thread can then parse into rows."""
