"""The `wordsaw` command: one file per subcommand, and the input and output that they share."""
