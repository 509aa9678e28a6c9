"""Each camera's activity model: its trees, classes and anomalies."""
