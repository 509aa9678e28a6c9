"""Geometry in metres: calibration, speeds, and matching tracks across cameras."""
