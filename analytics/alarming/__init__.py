"""Alarms: keeping them, their evidence, and their review."""
