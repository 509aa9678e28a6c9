"""Trying settings on a camera's recent video, which changes none of its results."""
