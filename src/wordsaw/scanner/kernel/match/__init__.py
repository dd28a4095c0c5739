"""Each way to spell a word in the pieces of a vocabulary."""
