"""Between a camera's job and its watcher: a brief, then reports that are each answered by orders."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from uuid import UUID, uuid4

from analytics.errors import InputError
from analytics.learning.spotter import Spotter
from analytics.live import Interest
from analytics.video.addresses import Address
from analytics.video.buffer import Period, Piece
from analytics.video.frame import Size
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone
from analytics.watching.analysis import Findings


@dataclass(frozen=True)
class Brief:
    camera_id: int
    address: Address | InputError  # or why it cannot be read
    settings: Settings
    zones: Sequence[Zone]
    time_zone: tzinfo
    device: str
    run: UUID | None = None  # this and the next two are what it may go on from
    checkpoint: Path | None = None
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
    name: str = field(default_factory=lambda: f"{uuid4().hex}.npz")  # for its checkpoint


@dataclass(frozen=True)
class Orders:
    interest: Interest = Interest.NONE
    pictures_a_second: float = 1
    accepted: Sequence[int] = ()  # incidents whose objects are to become background
    wanted: Sequence[Period] = ()  # of the video, for clips and previews
    spotter: Spotter | None = None  # a new one, now and then
    stop: bool = False
