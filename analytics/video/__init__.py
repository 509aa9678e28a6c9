"""Files and streams in, timestamped frames out; evidence clips."""
