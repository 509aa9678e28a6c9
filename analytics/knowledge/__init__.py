"""What each camera has learned, as rows: trees, classes, and what is unusual."""
