from datetime import datetime
from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.video.clock import Clock
from analytics.video.starts import start_from_name


def timed(stamps, step=0.1):
    clock = Clock(step)
    return [(clock.tick(*pair), round(clock.t, 4))[::-1] for pair in zip_longest(stamps, stamps[1:])]


def test_one_garbled_timestamp_moves_nothing():
    assert timed([5, 5.1, 9000, 5.3]) == timed([5, 5.1, 0, 5.3]) == timed([0, 0.1, 0.2, 0.3])


def test_setting_the_recorders_clock_is_no_gap_of_years():
    assert timed([10, 10.1, 1.7e9, 1.7e9 + 0.1]) == [(0, False), (0.1, False), (0.2, True), (0.3, False)]


def test_a_time_lapse_is_not_all_gaps():
    assert not any(gap for _, gap in timed([0, 5, 10, 15], step=5))


@settings(derandomize=True)
@given(st.lists(st.none() | st.floats(-1e6, 1e6) | st.floats(0, 3), min_size=1, max_size=30))
def test_time_starts_at_zero_and_rises_whatever_the_timestamps(stamps):
    times = [t for t, _ in timed(stamps)]
    assert times[0] == 0 and (np.diff(times) > 0).all()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("NVR_ch1_main_20241001100000_20241001110000.dav", "2024-10-01 10:00"),
        ("192.168.1.64_01_20241001100005123.mp4", "2024-10-01 10:00:05"),
        ("Gate 2024-10-01 10.00.05.mkv", "2024-10-01 10:00:05"),
        ("2024_10_01T10h00m05s.ts", "2024-10-01 10:00:05"),
        ("RecM01_20241001_100005_100105_6732808_1A468F9.mp4", "2024-10-01 10:00:05"),
        ("Recording 2024-10-01 at 3.04.05 PM.mov", "2024-10-01 15:04:05"),
        ("Recording 2024-10-01 at 3.04.05 p.m..mov", "2024-10-01 15:04:05"),
        ("yard-20241001T100005Z.mp4", "2024-10-01 10:00:05Z"),
        ("front-1727776800.25-abc.mp4", "2024-10-01 10:00Z"),
        ("cam_25-10-2024_10-00-05.avi", "2024-10-25 10:00:05"),
        ("Door 10-25-2024, 10.00.05.mp4", "2024-10-25 10:00:05"),
        ("cam_01-10-2024_10-00-05.avi", None),  # January or October
        ("2026-02-19 23.21.12+0000.mp4", "2026-02-19 23:21:12Z"),
        ("2026-02-19T23-21-12.345Z.mp4", "2026-02-19 23:21:12Z"),
        ("20260219T232112-0500.mp4", "2026-02-19 23:21:12-05:00"),
        ("2026-02-19 23.21.12 UTC+2.mp4", "2026-02-19 23:21:12+02:00"),
        ("20260219_232112-0100.mp4", "2026-02-19 23:21:12"),  # a counter
        ("20260219_1000-1030.mp4", "2026-02-19 10:00"),  # its end
        ("2026-02-19/23/gate/21.12.mp4", "2026-02-19 23:21:12Z"),
        ("disk/20260219/232112.mp4", "2026-02-19 23:21:12"),
        ("2026/02/19/ch1/23.21.12-23.30.00[M].dav", "2026-02-19 23:21:12"),
        ("Export 2026-02-20 09.00.00/clip 1.mp4", None),
        ("ch0120260219232112.mp4", "2026-02-19 23:21:12"),
        ("CH01-260219-232112-233000.mp4", "2026-02-19 23:21:12"),
        ("31.01.26 23.21.12.mp4", "2026-01-31 23:21:12"),
        ("11.12.24 23.21.12.mp4", None),
        ("ch1_19700101000012.mp4", None),  # a clock that was never set
        ("ch1_20000101000012.mp4", None),
        ("19700101/100000.mp4", None),
        ("ch1_20991231100000.mp4", None),
        ("front-2199999999.mp4", None),
        ("2024-10-01.mp4", None),
        ("20241341_100000.mp4", None),
        ("00000000123000000.mp4", None),
    ],
)
def test_a_start_is_read_from_the_name_only_where_it_is_certain(name, start):
    assert start_from_name(name) == (start and datetime.fromisoformat(start))
