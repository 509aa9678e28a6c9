"""The work on a live camera. `job` runs it, `analysis` holds the pipeline, and `clerk` stores `reports`."""
