"""Keeping a site running: retention, backups and health."""
