"""Telling people and other systems of alarms."""

from analytics.notifications.matching import announce, announce_clearing

__all__ = ["announce", "announce_clearing"]
