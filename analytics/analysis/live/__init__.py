"""Live cameras: a job stores the results that a watcher sends from a worker process."""
