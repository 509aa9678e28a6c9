"""Plotly figures for the pages."""
