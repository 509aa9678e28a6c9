"""Speeds are kept in km/h, and shown in the site's unit."""

from enum import StrEnum

KMH_PER_MS = 3.6


class SpeedUnit(StrEnum):
    KMH = "km/h"
    MPH = "mph"

    @property
    def kmh(self) -> float:
        """How many km/h one of it is."""
        return 1.609344 if self is SpeedUnit.MPH else 1.0

    def show(self, kmh: float) -> str:
        value = kmh / self.kmh
        return f"{value:.1f} {self}" if value < 9.95 else f"{value:.0f} {self}"
