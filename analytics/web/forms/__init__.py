"""Validation of input, shared by the pages and the API."""
