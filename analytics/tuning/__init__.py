"""What users adjust on a camera: zones, schedules, and previews of settings."""
