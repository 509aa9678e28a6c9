"""Uploaded footage: taking it in, dating it and analysing it in order."""
