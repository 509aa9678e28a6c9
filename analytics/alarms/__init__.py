"""Alarms, their evidence and their review."""
