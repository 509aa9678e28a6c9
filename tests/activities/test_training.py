import json
import sqlite3
import zipfile
from pathlib import Path

import numpy as np
import pytest

from analytics.activities.training import ActivityModel, StoredTrack
from analytics.core import checkpoint


def test_a_tree_from_release_0_1_0_keeps_its_names_and_gives_its_tracks_their_classes(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "upgrades/0.1.0/data.zip") as archive:
        name = next(name for name in archive.namelist() if name.endswith(".sqlite3"))
        database = sqlite3.connect(archive.extract(name, tmp_path))
    camera, leaves, data = database.execute(
        "SELECT camera_id, leaves, data FROM analytics_tree ORDER BY id DESC"
    ).fetchone()
    columns = "packed_points, segments, activity_id, unusual"
    rows = database.execute(f"SELECT {columns} FROM analytics_track WHERE camera_id = ?", [camera]).fetchall()
    (aspect,) = database.execute(
        "SELECT 1.0 * width / height FROM analytics_camera WHERE id = ?", [camera]
    ).fetchone()
    database.close()

    model = ActivityModel.loads(ActivityModel.loads(data).dumps())
    assert model.activities.names.tolist() == checkpoint.loads(data)["activities"]["names"].tolist()
    results = model.classify(
        [StoredTrack(row[0], np.array(json.loads(row[1]))) for row in rows], aspect, None
    )
    ids = json.loads(leaves)["activity"]
    assert [ids[result.activity.leaf] for result in results] == [row[2] for row in rows]
    scores = [result.activity.unusual for result in results]
    assert scores == pytest.approx([max(row[3], 0) for row in rows], abs=0.51)
