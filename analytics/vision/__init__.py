"""Frames in; masks, tracks, static objects and tampering out."""
