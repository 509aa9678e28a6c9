from importlib import import_module
from types import SimpleNamespace

import numpy as np
from django.apps import apps
from django.db import connection

from analytics.models.index import IndexPage
from analytics.models.tracks import Track
from analytics.tracks import index, writer
from analytics.tracks.batches import COLOURS, LABELS, SUMMARY
from analytics.vision import descriptors
from analytics.vision.records import Label
from tests.support.search import ask, rightwards, table


def appearance(*bins):
    histogram = np.zeros((descriptors.BANDS, descriptors.BINS))
    histogram[:, bins] = 1
    return descriptors.encode(histogram)


def test_the_codes_in_stored_pages_keep_their_meaning():
    assert " ".join(LABELS).startswith("unknown person bicycle motorcycle car truck bus animal")
    assert " ".join(COLOURS).startswith(" black grey white red orange yellow green blue purple pink brown")


def test_a_label_that_comes_as_the_track_grows_shows_everywhere(recorder, viewer, camera):
    recorder.add(rightwards().until(3))
    recorder.write_index()
    recorder.numbers = iter([1])
    (track,) = recorder.add(rightwards(), label=Label.PERSON, colours=("red", "blue"))

    (match,), (row,) = ask(viewer, camera, "search")["items"], table(viewer, camera, "search")
    for reply in (match, viewer.get(f"/api/tracks/{track.id}").json()):
        assert (reply["label"], reply["colours"]) == ("person", ["red", "blue"])
    assert (row["label"], row["colours"]) == ("person", "red blue")
    assert "Red top, blue legs" in viewer.get(f"/tracks/{track.id}/").text
    assert table(viewer, camera, "counts", by="label")[0]["People: total"] == "1"
    assert ask(viewer, camera, "counts", by="label")["items"][0]["classes"]["person"]["total"] == 1


def test_maps_split_by_label(recorder, viewer, camera):
    recorder.add(rightwards(), rightwards(5), label=Label.CAR)
    recorder.add(rightwards(y=0.9), label=Label.PERSON)
    split = ask(viewer, camera, "maps", split="label")["labels"]

    assert {label: maps["tracks"] for label, maps in split.items()} == {"person": 1, "car": 2}
    shown = viewer.get(f"/cameras/{camera.id}/maps?split=label").context["parts"]
    assert [part["name"] for part in shown] == ["People", "Cars"]


def test_tracks_are_ranked_by_appearance(recorder, viewer, camera):
    bare, other, near, model = (
        recorder.add(rightwards(), descriptor=descriptor)[0].id
        for descriptor in (b"", appearance(1, 5, 6), appearance(0, 1, 2), appearance(0, 1))
    )
    recorder.write_index()

    ranked = ask(viewer, camera, "search", like=model, appearance=True)["items"]
    assert [item["track_id"] for item in ranked] == [model, near, other, bare]
    assert viewer.get(f"/api/cameras/{camera.id}/search?like={bare}&appearance=true").status_code == 400


def test_pages_and_archives_from_before_labels_are_kept_as_unknown(recorder, viewer, camera):
    expired, _ = recorder.add(rightwards(), rightwards(5))
    writer.expire(Track.objects.filter(id=expired.id))
    recorder.write_index()
    before = ask(viewer, camera, "counts", line="0.5,0,0.5,1", by="label")
    for page in IndexPage.objects.all():
        page.summaries = page.summaries[: SUMMARY.fields["label"][1]]
        page.save()

    migration = import_module("analytics.migrations.0004_labels_and_line_alarms")
    migration.widen_summaries(apps, SimpleNamespace(connection=connection))

    assert ask(viewer, camera, "counts", line="0.5,0,0.5,1", by="label") == before
    (car,) = recorder.add(rightwards(9), label=Label.CAR, descriptor=appearance(0))
    writer.expire(Track.objects.filter(id=car.id))
    (archived,) = index.batches(index.pages([camera.id], archived=True), descriptors=True)
    assert [LABELS[code] for code in archived.summaries["label"]] == ["unknown", "car"]
    assert bytes(archived.descriptors[1]) == appearance(0)
