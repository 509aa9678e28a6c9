"""Live cameras. A `job` stores the `reports` of a `watcher`, which runs in one of the `lookouts`."""
