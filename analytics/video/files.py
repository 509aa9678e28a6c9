"""A video file as timestamped frames."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import av
import numpy as np

from analytics.arrays import State
from analytics.errors import InputError
from analytics.video.frame import Frame


class VideoFile:
    def __init__(self, path: Path | str, rate: float | None = None) -> None:
        try:
            self._container = av.open(str(path))
            self._stream = self._container.streams.video[0]
        except (av.FFmpegError, IndexError):
            raise InputError("This file is not a video.") from None
        self._step = 1 / float(rate or self._stream.guessed_rate or 25)
        self.size = (self._stream.width, self._stream.height)
        self.duration = self._container.duration / av.time_base if self._container.duration else None
        self.recorded_at: datetime | None = None
        self.warnings: list[str] = []
        self.complete = True
        self.frame_count = 0
        self.seconds = 0.0
        self.progress = 0.0

    def __enter__(self) -> "VideoFile":
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def frames(self) -> Iterator[Frame]:
        for index, source in enumerate(self._container.decode(self._stream), 1):
            if index > self.frame_count:
                self.frame_count, self.seconds = index, index * self._step
                self.progress = min(self.seconds / self.duration, 1.0) if self.duration else 0.0
                yield Frame(index, (index - 1) * self._step, self.size, source)

    def state(self) -> State:
        return {"frame_count": np.array(self.frame_count)}

    def restore(self, state: State) -> None:
        self.frame_count = int(state["frame_count"])
