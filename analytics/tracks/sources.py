from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from analytics.models.cameras import Camera
from analytics.models.footage import Footage


@dataclass(frozen=True)
class Source:
    """Where a pipeline's records come from, and how its clock maps to the world's."""

    camera: Camera
    run: UUID  # ids of tracks and alarms are unique within it
    origin: datetime | None  # the time at which the pipeline's clock read zero
    footage: Footage | None = None  # None for a live stream

    @classmethod
    def of(cls, footage: Footage) -> "Source":
        assert footage.run
        return cls(footage.camera, footage.run, footage.when(-footage.offset), footage)

    def when(self, t: float) -> datetime | None:
        return self.origin + timedelta(seconds=t) if self.origin else None

    def seconds(self, t: float) -> float:
        """Seconds into the footage; negative for a moment in the file before it."""
        return t - self.footage.offset if self.footage else t
