"""A video file as timestamped frames, with warnings about what was wrong with it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import timedelta
from itertools import chain, islice, pairwise
from pathlib import Path

import av

from analytics.core.errors import InputError
from analytics.video import containers
from analytics.video.ahead import Decoded
from analytics.video.clock import Clock
from analytics.video.decoding import KeyPacket, Picture
from analytics.video.frame import Frame
from analytics.video.pixels import upright_size
from analytics.video.reading import Reader
from analytics.video.timing import keyframes

MIN_RATE, MAX_RATE = 0.01, 1000.0
MIN_SEEK = 1.0  # seconds that are not worth a seek


class VideoFile:
    """`rate`, in frames a second, replaces the file's own timing.

    With `needed_rate`, frames beyond that many a second may be counted and timed without being given.
    With `needed_side`, pictures that are much larger than that may be decoded less exactly.
    """

    frame_count: int
    progress: float
    _damaged: int
    _faulty: bool
    _mark: KeyPacket | None
    _given: int
    _clock: Clock

    def __init__(
        self,
        path: Path | str,
        rate: float | None = None,
        *,
        needed_rate: float | None = None,
        needed_side: int | None = None,
    ) -> None:
        if rate is not None and not MIN_RATE <= rate <= MAX_RATE:
            raise InputError(f"The frame rate must be from {MIN_RATE:g} to {MAX_RATE:g}, not {rate:g}.")
        self.path, self._rate = Path(path), rate
        self._needed_rate, self._needed_side = None if rate else needed_rate, needed_side
        self.frame_count = 0
        self.progress = 0.0
        self._damaged = 0  # frames
        self._faulty = False
        self._lost = 0.0  # seconds cut off the end
        self._mark = None  # the last keyframe given
        self._given = 0  # frames, from it on
        with ExitStack() as self._open:
            self._reader = self._reopen()
            self._probe()
            self._open = self._open.pop_all()

    def __enter__(self) -> "VideoFile":
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _probe(self) -> None:
        """Decode the first pictures, to learn the rotation and check that the file is usable."""
        reader = self._reader
        pictures = reader.pictures(reader.packets())
        first = list(islice(pictures, 2))
        if not (first and isinstance(first[0], Picture)):
            raise InputError(
                "No picture in this file can be decoded: it is damaged, encrypted or cut too short."
            )
        if len(first) == 1 and not reader.faulty:
            raise InputError(containers.STILL)
        self._pictures: Iterator[Decoded] = chain(first, pictures)
        self._late_start = reader.late_start
        self._bytes = self.path.stat().st_size
        self._is_raw = reader.kind in containers.RAW
        self.rate = self._rate or 1 / reader.step  # as stated; the frames may keep another
        self._clock = Clock(1 / self.rate)
        self.first_stamp = self._stamp(first[0])
        self.size = upright_size(first[0].source, containers.pixel_aspect(reader.stream))
        self.recorded_at = containers.recorded_at(reader.container, first[0].stamp)
        stated = None if self._rate or self._is_raw else reader.container.duration
        self.duration = stated / av.time_base if stated and stated > 0 else None

    @property
    def seconds(self) -> float:
        """Up to the end of the last frame given."""
        return self._clock.t + self._clock.step

    @property
    def complete(self) -> bool:
        return not (self._faulty or self._damaged or self._lost)

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings())

    def frames(self) -> Iterator[Frame]:
        after_gap = False
        for picture, following in pairwise(chain(self._pictures, [None])):
            assert picture
            after_gap |= self._count(picture, following)
            if isinstance(picture, Picture):
                yield self._frame(picture, after_gap)
                after_gap = False
        self._finish()

    def _count(self, picture: Decoded, following: Decoded | None) -> bool:
        """Advance the clock to this picture. Returns whether a gap came before it."""
        self._given += 1
        self.frame_count += 1 + len(picture.skipped)
        gaps = [self._clock.tick(stamp) for stamp in picture.skipped]
        return self._clock.tick(self._stamp(picture), self._stamp(following)) or any(gaps)

    def _frame(self, picture: Picture, after_gap: bool) -> Frame:
        if picture.mark:
            self._mark, self._given = picture.mark, 1
        self._damaged += picture.damaged
        self._faulty = self._faulty or self._reader.faulty
        self.progress = max(self.progress, min(self._reader.position / self._bytes, 0.999))
        t, source = self._clock.t, picture.source
        return Frame(self.frame_count, t, self.size, source, after_gap, picture.damaged, self.rate)

    def _stamp(self, picture: Decoded | None) -> float | None:
        return None if self._rate or self._is_raw or not picture else picture.stamp

    def _finish(self) -> None:
        reader = self._reader
        self._faulty = self._faulty or reader.faulty
        end = containers.stated_end(reader.container, reader.stream) or 0
        # The last packet read need not be the last one shown.
        slack = max(0.25, self._clock.step * (1.5 + 2 * reader.stream.codec_context.reorder_depth))
        if end - reader.reach > slack:
            self._lost = max(end - reader.reach, (self.duration or 0) - self.seconds)
        self.duration, self.progress = self.seconds, 1.0

    def _warnings(self) -> Iterator[str]:
        clock = self._clock
        if self._is_raw and not self._rate:
            yield (
                f"The file has no timestamps, so it is timed at {1 / clock.step:.4g} frames a second. "
                "Set the frame rate if that is wrong."
            )
        if self._late_start:
            yield f"The file starts between keyframes: its first {self._late_start} frames cannot be decoded."
        if clock.gaps:
            yield (
                f"The timestamps leap forward {_times(clock.gaps)}, by {_span(clock.gap_seconds)} in all. "
                "That time counts as a gap in the recording."
            )
        if clock.restarts:
            yield f"The timestamps restart {_times(clock.restarts)}; the parts are timed one after another."
        if self._damaged:
            yield f"The file is damaged: {self._damaged} of its frames may be smeared, and were not analysed."
        elif self._faulty and not self._lost:
            yield "The file is damaged: some of its frames were lost."
        if self._lost:
            whole = _span(self.seconds + self._lost)
            yield f"The file is cut short: the last {_span(self._lost)} of {whole} are missing."

    def after_restore(self) -> None:
        """`frames` then goes on with the frame after the last one given."""
        if self._mark:
            self._reader, self._pictures = self._from(self._mark)
        self._pictures = islice(self._pictures, self._given, None)

    def skip_towards(self, t: float) -> None:
        """Before `frames`, which then begins at a keyframe before `t`, with indices counted from there."""
        if t < MIN_SEEK:
            return
        if self.first_stamp is None or self._reader.kind in containers.UNINDEXED:
            self._skip_by_marks(t)
        else:
            self._skip_by_index(t, self.first_stamp)

    def _skip_by_marks(self, t: float) -> None:
        if earlier := [key for key in keyframes(self.path, self._rate) if key[0] <= t]:
            start, mark = earlier[-1]
            reader, pictures = self._from(mark)
            if isinstance(first := next(pictures, None), Picture) and first.mark == mark:
                self._begin(reader, chain([first], pictures), start)

    def _skip_by_index(self, t: float, origin: float) -> None:
        reader = self._reopen()
        # Indexes hold the time of decoding, which B-frames put before the time of showing.
        pictures = reader.pictures(reader.packets_near(origin + t - MIN_SEEK / 2))
        if (first := next(pictures, None)) and first.stamp is not None and first.stamp - origin <= t:
            self._begin(reader, chain([first], pictures), first.stamp - origin)

    def _begin(self, reader: Reader, pictures: Iterator[Decoded], start: float) -> None:
        self._reader, self._pictures, self._clock = reader, pictures, Clock(1 / self.rate, start)

    def _from(self, mark: KeyPacket) -> tuple[Reader, Iterator[Decoded]]:
        # Some formats land a seek wrongly, or time packets differently after one.
        for seek in (True, False):
            reader = self._reopen()
            if packets := reader.packets_from(mark, seek):
                return reader, reader.pictures(packets)
        raise InputError("The file has changed since its analysis began.")

    def _reopen(self) -> Reader:
        return self._open.enter_context(closing(Reader(self.path, self._needed_rate, self._needed_side)))


def _times(count: float) -> str:
    return "once" if count == 1 else f"{count:.0f} times"


def _span(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else str(timedelta(seconds=round(seconds)))
