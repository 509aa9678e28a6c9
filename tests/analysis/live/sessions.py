"""A stream's session in the test's own thread, on frames that the test supplies."""

from dataclasses import replace
from datetime import UTC
from itertools import chain
from types import SimpleNamespace

from analytics.analysis.live import process
from analytics.analysis.session import Config, Control
from analytics.video.recorder import Recorder
from analytics.vision.records import AlarmRecord, Track
from analytics.vision.settings import Settings

START = 1_800_000_000
SETTINGS = Settings(static_after=5)


class Watch:
    def __init__(self, folder, settings=SETTINGS, **config):
        self.video = SimpleNamespace(recorder=Recorder(folder), problem="", dropped=0, lag=0, alive_at=0)
        self.scheduler = process.Scheduler(compile_kernels=int)
        self.scheduler.compiling.join()
        stream = process.StreamConfig(None, UTC, journal=folder, recordings=folder)
        config = Config(1, settings, folder / "checkpoint-", **config)
        self.session = process.StreamSession(config, stream, self.video, self.scheduler)

    def feed(self, frames, start, end, late=0):
        """The update after these seconds of a scene at ten frames a second, which come after a gap."""
        chosen = frames[10 * start : 10 * end]
        self.push(replace(it, t=START + it.t + late, after_gap=it.t == start) for it in chosen)
        return self.session.next_update()

    def push(self, frames):
        """False if the session ended before they did."""
        session, packets = self.session, chain(([frame] for frame in frames), [None])
        session.obey(Control())
        self.video.read = lambda timeout: next(packets) or session.obey(Control(stop=True)) or []
        for frame in session.frames():
            if frame:
                session.push(frame)
        return session.control.stop


def alarms(update):
    found = [record for record in update.results.records if isinstance(record, AlarmRecord)]
    return [(it.kind, it.id, it.cleared is not None) for it in found]


def track_ids(update):
    return {record.id for record in update.results.records if isinstance(record, Track)}
