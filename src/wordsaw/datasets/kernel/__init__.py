"""The compiled parts of reading: line ends, CSV records, the shape of JSON, and UTF-8."""
