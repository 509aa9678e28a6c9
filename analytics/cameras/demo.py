"""The demo: a generated site, a minute at a time, analysed like any upload."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from analytics.analysis.files import config, footage
from analytics.cameras import calibration, zones
from analytics.jobs import child
from analytics.jobs.leases import Lease, job
from analytics.media import disk
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, Status
from analytics.models.site import Site
from analytics.search import places
from analytics.simulation import street
from analytics.simulation.demo import DEMO_ZONES, EPISODE_SECONDS, write_episode, write_street
from analytics.vision.liveview import Interest

EPISODE = timedelta(seconds=EPISODE_SECONDS)
OPENING_EPISODES = 4  # analysed at full speed, so that there is soon something to explore
MAX_EPISODES = 30
PLACES = {
    "Road": ((0.5, 0.55), (0.5, 0.85)),
    "Footpath": ((0.5, 0.88), (0.5, 1.0)),
    "Forecourt": ((0.1, 0.2), (0.53, 0.2), (0.53, 0.44), (0.1, 0.44)),
}


@transaction.atomic
def start() -> bool:
    """False once an admin has removed it."""
    if Site.get().demo_removed:
        return False
    camera, *others = _cameras() or [Camera.objects.create(is_demo=True, name="Demo site")]
    if not camera.footage.exists() and not camera.zones.exists():
        zones.add_all(camera, DEMO_ZONES)
        for name, points in PLACES.items():
            places.save(camera, name, points)
    if not others:
        calibration.set_plan(street.plan(), street.PLAN_WIDTH, is_demo=True)
        calibration.save(camera, street.calibration((0, 0, 1, 1)))
        for side, window in street.WINDOWS.items():
            other = Camera.objects.create(is_demo=True, name=f"Demo site, {side}")
            calibration.save(other, street.calibration(window))
    generate.request(camera.id)
    return True


def _cameras() -> list[Camera]:
    """The site's own, and then those of `street.WINDOWS`."""
    return list(Camera.objects.filter(is_demo=True).order_by("id"))


@job("generate_demo", queue="batch")
def generate(lease: Lease) -> float | None:
    """After its opening, the demo runs in real time, and only while someone watches."""
    camera = Camera.objects.filter(id=lease.subject).first()
    if camera is None:
        return None
    last = camera.footage.last()
    number = int(last.name.split()[-1]) if last else 0
    if config.must_wait(camera):
        return 2
    if number >= OPENING_EPISODES and (_add_street(lease, camera) or not _is_wanted(camera)):
        return 2
    name, real_time = f"Generated minute {number + 1}", number >= OPENING_EPISODES
    episode = Footage(camera=camera, name=name, started_at=_next_start(last, number), real_time=real_time)
    _add(lease, episode, write_episode, number)
    excess = max(camera.footage.count() - MAX_EPISODES, 0)
    for old in camera.footage.filter(status=Status.DONE)[OPENING_EPISODES : OPENING_EPISODES + excess]:
        footage.expire(old)
    return 0


def _is_wanted(camera: Camera) -> bool:
    return camera.interest > Interest.NONE and not camera.footage.filter(status=Status.QUEUED).exists()


def _next_start(last: Footage | None, number: int) -> datetime:
    now = timezone.now().replace(microsecond=0)
    if not (last and last.started_at):
        return now - OPENING_EPISODES * EPISODE
    follows_on = number <= OPENING_EPISODES or last.busy
    return last.started_at + EPISODE if follows_on else max(now, last.started_at + EPISODE)


def _add_street(lease: Lease, site: Camera) -> bool:
    """The other cameras get only the opening, when the site's own is nearly through it."""
    first = site.footage.first()
    if site.footage.filter(status=Status.QUEUED).exists():
        return False
    for camera, window in zip(_cameras()[1:], street.WINDOWS.values(), strict=False):
        if first and not (camera.frames_analyzed or camera.footage.exists()):
            opening = Footage(camera=camera, name="Generated opening", started_at=first.started_at)
            _add(lease, opening, write_street, window, OPENING_EPISODES * EPISODE_SECONDS)
            return True
    return False


def _add(lease: Lease, episode: Footage, write: Callable[..., None], *args: object) -> None:
    episode.needs_copy = False
    episode.path.parent.mkdir(exist_ok=True)
    try:
        child.call(lease.beat, write, *args, episode.copy_path)
        episode.size = episode.copy_path.rename(episode.path).stat().st_size
        with lease.writing():
            footage.arrived(episode)
    except BaseException:
        disk.discard([episode])
        raise
