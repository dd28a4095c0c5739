"""Each way to cut the stage into runs."""
