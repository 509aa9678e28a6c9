"""The fast writers of CSV give the bytes of the plain ones."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from analytics.core import decimals
from analytics.media.downloads import csv_chunks
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.search import export, listing
from analytics.vision import exchange, packing
from analytics.vision.records import POINT


def awkward_numbers():
    """Many lie on a tie between two roundings, or one float beside it."""
    ties = np.concatenate([np.arange(-2000, 2000) / 2000, 1.77e9 + np.arange(2000) / 2000])
    spread = np.random.default_rng(0).normal(size=2000) * 10.0 ** np.arange(-6, 10).repeat(125)
    return np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, 1e10), spread, [-0.0, 999.9996]])


def plain(values, zone=UTC):
    return [line[:-1] for line in "".join(csv_chunks(([it, None] for it in values), zone)).splitlines()]


def test_lines_are_rounded_as_python_rounds_them():
    values = awkward_numbers()
    expected = [f"{value:.0f},{value:.2f},{value:.3f}" for value in values]
    assert decimals.lines(np.column_stack([values] * 3), [0, 2, 3]).splitlines() == expected


@pytest.mark.parametrize("value", [1e16, np.inf, np.nan])
def test_a_number_that_would_not_fit_is_refused(value):
    with pytest.raises(ValueError, match="too large"):
        decimals.lines(np.array([[value]]), [2])


def test_a_column_of_numbers():
    values = np.append(awkward_numbers(), [np.nan, np.inf, 1e15 + 0.5, 1e20])
    assert listing.numbers(values).tolist() == plain(values.tolist())


@pytest.mark.parametrize("name", ["UTC", "Europe/Paris", "Asia/Kathmandu", "Australia/Lord_Howe"])
def test_a_column_of_times_across_changes_of_the_clocks(name):
    changes = [datetime(2026, *when, tzinfo=UTC).timestamp() for when in [(10, 25, 1), (4, 4, 15)]]
    times = np.add.outer(changes, [*np.linspace(-7200, 7200, 500), -1e-3, -3e-7, 0]).ravel()
    expected = plain([datetime.fromtimestamp(it, UTC) for it in times] + [None], ZoneInfo(name))
    assert listing.moments(np.append(times, np.nan), ZoneInfo(name)).tolist() == expected


def test_each_point_of_each_track_is_a_line_in_pixels():
    random, tracks = np.random.default_rng(0), []
    for number, length in enumerate([1, 30, 20_000, 7], 1):
        points = np.zeros(length, POINT)
        points["t"] = np.arange(length) / 7
        for name in "xywh":
            points[name] = random.random(length)
        tracks.append(Track(id=number, start_s=number - 2.5, packed_points=packing.pack_points(points)))
    expected = "".join(
        f"{it.id},{it.start_s + t:.3f},{1280 * x:.2f},{720 * y:.2f},{1280 * w:.2f},{720 * h:.2f}\n"
        for it in tracks
        for t, x, y, w, h in it.points[list("txywh")].tolist()
    )
    written = "".join(export.points(Camera(width=1280, height=720), tracks))
    assert written.splitlines() == (exchange.CSV_HEADER + expected).splitlines()
