"""Telling people and other systems of alarms."""

from analytics.notifications.matching import announce, announce_clearing, announce_ending, drop_queued

__all__ = ["announce", "announce_clearing", "announce_ending", "drop_queued"]
