"""Tracks in; codebooks, trees, classes and unusualness out."""
