"""Running the vision pipeline on files and streams, and storing its results."""
