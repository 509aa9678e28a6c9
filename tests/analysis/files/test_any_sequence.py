"""Whatever users do with a camera's files, and in whatever order, it ends like one clean analysis."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
from django.conf import settings as site
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run_machine

from analytics.alarms import reviews
from analytics.analysis.files import dating, footage, job, updates
from analytics.cameras import cameras
from analytics.jobs import leases
from analytics.models.accounts import Role
from analytics.models.alarms import Action, Alarm, State
from analytics.models.cameras import Camera
from analytics.models.footage import STOPPED, Footage
from analytics.models.jobs import Job
from analytics.simulation import Route, Scene, walker
from analytics.tracks import coverage
from analytics.video.clips import write_clip
from tests.support.rows import run_jobs, signed_in, upload
from tests.support.sessions import analyse_some

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
PARTS = [(0, 8), (8, 14), (14, 20), (5, 17)]  # the last overlaps the others
MIDDLE = [[0.3, 0], [0.7, 0], [0.7, 1], [0.3, 1]]
parts, indices = st.sampled_from(PARTS), st.integers(0, 5)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Someone is in view at every seam."""
    folder = tmp_path_factory.mktemp("parts")
    people = [walker(Route.across(0.5 + 0.2 * (t % 3), t=t, speed=0.2), seed=t) for t in (3, 7, 11, 15)]
    whole = Scene(people, seconds=20, size=(160, 120), rate=5).write(folder / "whole.mp4")
    for start, end in PARTS:
        write_clip([(whole, start, end - 0.05)], folder / f"{start}.mp4")
    return folder


def new_camera():
    camera = Camera.objects.create(name="Gate")
    camera.zones.create(kind="intrusion", name="Middle", polygon=MIDDLE, wait=1)
    return camera


def analyse(camera):
    """Only the analysis: clips and trees wait."""
    job.wake(camera.id)
    while due := leases.claimable().filter(kind=job.analyse.kind).first():
        leases.run(due.id, job.analyse)


def findings(camera):
    def moment(at, file, seconds):
        return (round((at - NOON).total_seconds(), 1), "") if at else (round(seconds, 1), file.sha256)

    tracks = [
        (moment(it.started_at, it.footage, it.start_s), bytes(it.packed_points)) for it in camera.tracks.all()
    ]
    # A confirmed alarm keeps its facts, so only their number can be compared.
    return sorted(tracks), camera.alarms.filter(withdrawn=False).count(), coverage.spans(camera)


class Operator(RuleBasedStateMachine):
    def __init__(self, videos, user):
        super().__init__()
        self.videos, self.user, self.camera = videos, user, new_camera()
        self.verdicts, self.deleted = {}, []

    def file(self, index):
        files = list(self.camera.footage.order_by("id"))
        return files[index % len(files)]

    def has_files(self):
        return self.camera.footage.exists()

    def person(self, alarm):
        """Each walks at a height of their own, and at a time of their own in the scene."""
        return round(alarm.box[1] + alarm.box[3], 1), int(alarm.footage.name.split(".")[0]) + alarm.raised_s

    @initialize(first=st.lists(parts, min_size=2, max_size=3))
    def begin(self, first):
        for part in first:
            self.upload(part, dated=True)
        analyse(self.camera)

    @rule(part=parts, dated=st.booleans())
    def upload(self, part, dated):
        start = NOON + timedelta(seconds=part[0]) if dated else None
        upload(self.camera, self.videos / f"{part[0]}.mp4", start=start)

    @rule()
    def wait(self):
        analyse(self.camera)

    @rule(frames=st.sampled_from([1, 25, 55]))
    def cancel_half_way(self, frames):
        store = updates.store

        def store_and_cancel(files, parts, left):
            store(files, parts, left)
            footage.cancel(files[-1])
            stopping.stop()

        with patch.object(job.child, "stream", stopping_after(frames)):
            (stopping := patch.object(updates, "store", store_and_cancel)).start()
            analyse(self.camera)
            stopping.stop()

    @precondition(has_files)
    @rule(index=indices, action=st.sampled_from([footage.cancel, footage.retry, footage.reanalyse]))
    def press(self, index, action):
        action(self.file(index))

    @precondition(has_files)
    @rule(index=indices, seconds=st.sampled_from([0, 8, 14, 60, 7200]))
    def set_start(self, index, seconds):
        dating.set_start(self.file(index), NOON + timedelta(seconds=seconds))

    @precondition(has_files)
    @rule(index=indices)
    def delete(self, index):
        file = self.file(index)
        going = Alarm.with_withdrawn.filter(footage=file).exclude(state=State.CONFIRMED)
        for alarm in going:
            self.verdicts.pop(alarm.id, None)
        self.deleted.append(file.key.hex)
        footage.delete(file)

    @precondition(lambda self: self.camera.alarms.filter(state=State.NEW).exists())
    @rule(index=indices, action=st.sampled_from([Action.CONFIRM, Action.DISMISS]))
    def review(self, index, action):
        alarms = list(self.camera.alarms.filter(state=State.NEW).order_by("id"))
        alarm = alarms[index % len(alarms)]
        reviews.review([alarm], self.user, action)
        self.verdicts[alarm.id] = reviews.CHANGES[action]["state"], self.person(alarm)

    @invariant()
    def no_verdict_is_lost_or_moved(self):
        for alarm_id, (state, (height, seconds)) in self.verdicts.items():
            alarm = (Alarm.objects if state == State.CONFIRMED else Alarm.with_withdrawn).get(id=alarm_id)
            assert (alarm.state, *self.person(alarm)) == (state, height, pytest.approx(seconds, abs=2))

    def teardown(self):
        for file in self.camera.footage.filter(status__in=STOPPED):
            footage.retry(file)
        analyse(self.camera)
        clean = new_camera()
        for file in self.camera.footage.order_by("id"):
            upload(clean, file.path, file.name, start=file.started_at)
        analyse(clean)
        assert findings(self.camera) == findings(clean)
        self.no_verdict_is_lost_or_moved()

        Job.objects.exclude(subject__in=self.verdicts, kind="cut_clip").delete()
        run_jobs()
        assert not {path.name.partition(".")[0] for path in site.MEDIA_ROOT.glob("footage/*")} & {
            *self.deleted
        }
        keys = {file.key.hex for file in Footage.with_deleted.all()}
        for camera in self.camera, clean:
            cameras.delete(camera)
        assert not {path.name.partition(".")[0] for path in site.MEDIA_ROOT.glob("footage/*")} & keys


def stopping_after(frames):
    """A `child.stream` whose analyses pause after so many frames."""
    real = job.child.stream

    def stream(beat, function, *args, **options):
        if function is not job.process.analyse:
            return real(beat, function, *args, **options)
        return real(beat, analyse_some, frames, *args, **options)

    return stream


@pytest.mark.django_db(transaction=True)
def test_any_sequence_ends_like_one_clean_analysis(videos):
    user = signed_in("operator", Role.OPERATOR).user
    run_machine(lambda: Operator(videos, user), settings=settings(max_examples=6, stateful_step_count=10))
