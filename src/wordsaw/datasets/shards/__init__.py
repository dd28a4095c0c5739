"""`wordsaw encode`: a corpus to a folder of shards, in parallel and resumably."""
