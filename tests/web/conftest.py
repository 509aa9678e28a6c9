from datetime import UTC, datetime

import pytest

from analytics.accounts import encryption, tokens
from analytics.activities import trees
from analytics.alarms import alarms
from analytics.models.accounts import Role, Token, User
from analytics.models.notifications import Rule
from analytics.models.places import Place
from analytics.models.previews import Preview
from analytics.models.trees import NormalExample
from analytics.models.zones import Zone
from analytics.vision.records import Kind
from tests.support.rows import analysed, run_jobs
from tests.support.servers import free_port


@pytest.fixture
def ids(camera, minute, admin):
    """One row of each kind that an address can name, by the name of its parameter."""
    footage = analysed(camera, minute, start=datetime(2026, 3, 1, 12, tzinfo=UTC))
    trees.request(camera)
    run_jobs()
    track, square = camera.tracks.first(), [[0.1, 0.1], [0.5, 0.1], [0.5, 0.5]]
    alarm = alarms.raise_for_track(track, Kind.UNUSUAL_PATH, "Against the usual direction here")
    nowhere = encryption.encrypt(f"http://127.0.0.1:{free_port()}/")
    rule = Rule.objects.create(
        name="Hook", sealed_address=nowhere, sealed_secret=encryption.encrypt("secret")
    )
    tokens.create("script", Role.VIEWER)
    plan = admin.user.imports.create(name="Export", stage="planned")
    group = plan.groups.create(name="Channel 1")
    rows = {
        "import": plan,
        "group": group,
        "file": plan.files.create(
            group=group, name="ch1.mp4", size=1, received=True, picture=footage.picture
        ),
        "camera": camera,
        "footage": footage,
        "track": track,
        "alarm": alarm,
        "tree": camera.trees.get(),
        "class": camera.classes.first(),
        "example": NormalExample.objects.create(camera=camera, reason="A delivery"),
        "zone": Zone.objects.create(camera=camera, kind="watch", name="Yard", polygon=square),
        "place": Place.objects.create(camera=camera, name="Yard", points=square),
        "preview": Preview.objects.create(camera=camera, user=admin.user, tuning={}),
        "export": camera.exports.create(user=admin.user, footage=footage, start=0, duration=1),
        "rule": rule,
        "delivery": rule.deliveries.create(event="test"),
        "user": User.objects.create_user("colleague"),
        "token": Token.objects.get(),
    }
    return {f"{name}_id": row.id for name, row in rows.items()} | {"key": footage.key}
