"""The compiled parts of reading: line ends, CSV records and UTF-8."""
