import csv
import io

from analytics.models.tracks import Track
from analytics.models.trees import TrackClass
from analytics.simulation import Route
from analytics.tracks import index

DOWN_THE_MIDDLE = "0.5,0,0.5,1"
MIDDLE = "0.4,0.3,0.6,0.3,0.6,0.7,0.4,0.7"


def rightwards(t=0, y=0.5, speed=0.1):
    return Route.across(y, t, speed, margin=0)


def ask(client, camera, what, **filters):
    reply = client.get(f"/api/cameras/{camera.id}/{what}", filters)
    assert reply.status_code == 200, reply.content
    return reply.json()


def table(client, camera, what, **filters):
    text = client.get(f"/api/cameras/{camera.id}/{what}.csv", filters).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def classed(rows, name, kind="activity", **fields):
    made = TrackClass.objects.create(camera=rows[0].camera, kind=kind, name=name, color="#e8833a", **fields)
    changed = Track.objects.filter(id__in=[row.id for row in rows])
    changed.update(**{kind: made})
    index.touch(changed)
    return made
