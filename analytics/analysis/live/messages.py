"""Between a camera's job and its watcher: a brief, then reports that are each answered by orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from uuid import UUID

from analytics.analysis.live.analysis import Findings
from analytics.core.errors import InputError
from analytics.learning.online import OnlineClassifier
from analytics.video.addresses import Address
from analytics.video.buffer import Period, Piece
from analytics.video.frame import Size
from analytics.vision.liveview import Interest
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone


@dataclass(frozen=True)
class Brief:
    camera_id: int
    address: Address | InputError  # or why it cannot be read
    settings: Settings
    zones: Sequence[Zone]
    time_zone: tzinfo
    device: str
    folder: Path  # for checkpoints, which are too large for the pipe
    run: UUID | None = None  # this and the next two are what it may go on from
    checkpoint: str = ""
    last_track: int = 0


@dataclass(frozen=True)
class Report:
    """Times are seconds since 1970."""

    run: UUID
    origin: float
    size: Size
    findings: Findings
    at: float
    watching_since: float
    last_frame: float  # 0 if there has been none since then
    problem: str
    dropped: int
    rate: float
    lag: float
    load: float
    pieces: Sequence[Piece] = ()  # of the video that was wanted
    last: bool = False
    ends_run: bool = False  # its backgrounds no longer fit the picture
    checkpoint: str = ""  # a new file, beside the old one, which stands until this report is stored


@dataclass(frozen=True)
class Orders:
    interest: Interest = Interest.NONE
    pictures_a_second: float = 1
    tracks_every: float = 0  # seconds
    accepted: Sequence[int] = ()  # incidents whose objects are to become background
    wanted: Sequence[Period] = ()  # of the video, for clips and previews
    classifier: OnlineClassifier | None = None  # a new one, now and then
    stop: bool = False
