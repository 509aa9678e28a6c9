"""What a user may tune on a camera. Forms and the API take their labels and bounds from here."""

from dataclasses import dataclass, field, fields
from typing import TypeVar

from analytics.core.errors import InputError

N = TypeVar("N", int, float)


def setting(default: N, low: N, high: N, label: str, help: str, advanced: bool = False) -> N:
    about = {"low": low, "high": high, "label": label, "help": help, "advanced": advanced}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class Settings:
    sensitivity: int = setting(5, 1, 10, "Sensitivity", "Higher finds fainter objects, and more noise.")
    smallest_object: float = setting(
        0.03, 0.001, 20.0, "Smallest object (% of the picture)", "Anything smaller is not tracked."
    )
    static_after: float = setting(
        30.0, 1.0, 86400.0, "Wait for left and taken objects (s)", "How long before they raise an alarm."
    )
    analysis_size: int = setting(
        384, 128, 4096, "Analysis size (pixels)", "The most that the picture's longer side is analysed at."
    )
    analysis_rate: float = setting(
        10.0, 1.0, 60.0, "Analysis rate (frames a second)", "At most. Others are skipped."
    )
    gaussians: int = setting(3, 3, 5, "Gaussians a pixel (K)", "More suit water and foliage.", advanced=True)
    learning_time: float = setting(
        30.0, 1.0, 3600.0, "Learning time (s)", "How long the background takes to adapt.", advanced=True
    )
    background_share: float = setting(
        0.7, 0.1, 0.99, "Background share (T)", "Higher lets more looks count as background.", advanced=True
    )

    @property
    def strictness(self) -> float:
        """The factor on thresholds of change."""
        return 2 ** ((5 - self.sensitivity) / 7)

    def __post_init__(self) -> None:
        for item in fields(self):
            value, about = getattr(self, item.name), item.metadata
            if not about["low"] <= value <= about["high"]:
                raise InputError(
                    f"{about['label']} must be from {about['low']:g} to {about['high']:g}, not {value}."
                )
