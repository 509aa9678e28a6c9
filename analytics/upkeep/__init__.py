"""Keeping a site going for months: retention, the workers' pulse, its state, and backups."""
