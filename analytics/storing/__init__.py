"""The pipeline's records as rows: tracks, and when each camera was looking."""
