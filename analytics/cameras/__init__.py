"""What users set up: cameras, their zones and settings, and the demo."""
