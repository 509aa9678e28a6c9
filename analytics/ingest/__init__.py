"""Uploaded footage: taking it in, analysing it in order, and playing it back."""
