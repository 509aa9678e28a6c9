"""Stored tracks, their index, and the periods in which each camera was recording."""
