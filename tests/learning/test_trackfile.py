import gzip
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.core.errors import InputError
from analytics.learning import tables, trackfile
from analytics.learning.activities import Activities
from analytics.learning.paths import LABELS
from analytics.learning.trackfile import read_tracks

HEADER = "track_id,t,x,y,w,h"
ROWS = ["2,0.0,1010.5,20.25,4,9", "2,0.5,1020,21.5,4,9", "10,0.5,5.125,-3.5,16,9", "10,1.5,15.5,-4.5,16,9"]
CLEAN = "\n".join([HEADER, *ROWS, ""])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")

    def read(content, name="tracks.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tracks(folder / name)

    return read


def contents(table):
    paths = table.paths
    columns = (paths.runs.bounds, (paths.t - paths.t[0]).round(4), paths.x, paths.y, paths.size)
    return table.ids, *(column.tolist() for column in columns)


def dated(form):
    start = datetime(2026, 3, 14, 23, 59, 59, tzinfo=UTC)
    cells = (row.split(",", 2) for row in ROWS)
    return "\n".join(
        [HEADER, *(f"{a},{start + timedelta(seconds=float(t)):{form}},{b}" for a, t, b in cells)]
    )


MOT = "{t:g},{id},{left},{top},{w},{h},1,-1,-1,-1"


def boxes(header, form, rate=1):
    rows = [map(float, row.split(",")) for row in ROWS]
    lines = (
        form.format(
            id=int(id), t=t * rate, left=x - w / 2, top=y - h / 2, right=x + w / 2, bottom=y + h / 2, w=w, h=h
        )
        for id, t, x, y, w, h in rows
    )
    return "\n".join([header, *lines]).strip()


def test_a_clean_file(read):
    x, y = [1010.5, 1020, 5.125, 15.5], [20.25, 21.5, -3.5, -4.5]
    assert contents(read(CLEAN)) == (["2", "10"], [0, 2, 4], [0, 0.5, 0.5, 1.5], x, y, [6, 6, 12, 12])


VARIANTS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1010", "1.010").replace("1020", "1 020"),
    "tabs": CLEAN.replace(",", "\t"),
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "case, spaces and units": CLEAN.replace(HEADER, "Track ID,Time (s),X [px],Y,Width,H").replace(",", " , "),
    "a title in another encoding": f"Zählung, Tor 1\n\n{CLEAN}".encode("cp1252"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "unsorted and repeated rows": "\n".join([HEADER, *reversed(ROWS), HEADER, *ROWS]),
    "extra columns": "\n".join([f"note,{HEADER},score,", *(f'"a,\nb",{row},0.9,' for row in ROWS)]),
    "ids as decimals": CLEAN.replace("\n2,", "\n2.0,"),
    "a total row": CLEAN + "Total,2.5,2051,33,40,36\n",
    "ISO date-times": dated("%Y-%m-%dT%H:%M:%S.%fZ"),
    "day first": dated("%d.%m.%Y %H:%M:%S.%f"),
    "a month's name": dated("%d-%b-%y %H:%M:%S.%f"),
    "a month's name first": dated("%B %d %Y %I:%M:%S.%f %p"),
    "month first": dated("%m/%d/%Y %I:%M:%S.%f %p"),
    "an offset": dated("%Y-%m-%d %H:%M:%S.%f+02:00"),
    "clock times across midnight": dated("%H:%M:%S.%f"),
    "a row of units": CLEAN.replace(HEADER, f"{HEADER}\n,s,px,px,px,px"),
    "TrackMate's headers": "\n".join(
        [
            "ID,TRACK_ID,POSITION_T,POSITION_X,POSITION_Y,W,H",
            "Spot ID,Track ID,T,X,Y,W,H",
            ",,(sec),(px),(px),,",
        ]
        + [f"{number},{row}" for number, row in enumerate(ROWS)]
    ),
    "rows with no id": CLEAN + ",1,5,5,1,1\n-1,1,6,6,1,1\n-1,1,7,7,1,1\n",
    "a non-breaking space after an id": CLEAN.replace("\n2,", "\n2\xa0,", 1),
    "left and top": boxes("id,time_s,left,top,width,height", "{id},{t},{left},{top},{w},{h}"),
    "corners": boxes(
        "x_min,y_min,x_max,y_max,tracker_id,frame_index", "{left},{top},{right},{bottom},{id},{t}"
    ),
    "MOTChallenge with a header": boxes("frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z", MOT),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, name):
    assert contents(read(VARIANTS[name])) == contents(read(CLEAN))


@pytest.mark.parametrize(
    "form",
    [
        *(MOT.replace(",", delimiter) for delimiter in (",", ", ", "\t", ";", " ", "|")),
        "{t:.18e},{id:.18e},{left:e},{top:E},{w:e},{h:e},1E+00,-1e0,-1e0,-1e0",
    ],
)
def test_motchallenge_rows_need_no_header(read, form):
    ids, bounds, t, *rest = contents(read(CLEAN))
    assert contents(read(boxes("", form, rate=10))) == (ids, bounds, [10 * each for each in t], *rest)


def test_a_bad_first_row_of_motchallenge_is_not_taken_for_a_title(read):
    with pytest.raises(InputError, match="Line 1: left is 'nan'"):
        read(boxes("", MOT, rate=2).replace("1008.5", "nan"))


def test_opendatacam_json(read):
    rows = [[float(cell) for cell in row.split(",")] for row in ROWS]
    frames = [
        {"frameId": t, "objects": [{"id": id, "x": x, "y": y, "w": w, "h": h, "name": "car"}]}
        for id, t, x, y, w, h in rows
    ]
    table = read(json.dumps(frames), "tracker.json")
    assert contents(table) == contents(read(CLEAN))
    assert [LABELS[code] for code in table.paths.labels] == ["car", "car"]


def test_ids_that_restart_in_each_video_are_other_tracks(read):
    rows = [f"{video},{row}" for video in "ab" for row in ROWS]
    assert read("\n".join([f"video,{HEADER}", *rows])).ids == ["a:2", "b:2", "a:10", "b:10"]
    assert read("\n".join([f"video,{HEADER}", *rows[:2], *rows[-2:]])).ids == ["2", "10"]


@pytest.mark.parametrize("filler", ["x", '\n","'])
def test_an_endless_quoted_row_is_refused_before_its_end_is_read(read, filler):
    packed = gzip.compress(f'{CLEAN}"'.encode()) + gzip.compress(filler.encode() * 10**6) * 40
    with pytest.raises(InputError, match=r"limit of 32 MB .* quotation mark"):
        read(packed + b"damage", "tracks.csv.gz")


def test_gzip(read):
    packed = gzip.compress(CLEAN.encode())
    assert contents(read(packed, "tracks.csv.gz")) == contents(read(CLEAN))
    with pytest.raises(InputError, match="Cannot read"):
        read(packed[:-12], "tracks.csv.gz")


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "No header row"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (HEADER, "no tracks"),
        ("Gate 1\ntrack_id,t,x\n1,0,0", "Line 2: the header has no column y"),
        ("track_id,t,x,x,y\n1,0,0,0,0", "Line 1: the header has two columns for x"),
        (CLEAN.replace("1020", "n/a"), "Line 3: x is 'n/a'"),
        (CLEAN.replace("1020", "NaN"), "Line 3: x is 'NaN'"),
        (CLEAN + "10,2", "Line 6: x is empty"),
        (CLEAN.replace("21.5", "21,5"), "Line 3: the row has more cells"),
        (CLEAN.replace("20.25", "2,0,25"), "Line 2: the row has more cells"),
        (CLEAN + '"3,4', "quotation mark is never closed"),
        ("frame,id,left,top,width\n1,1,0,0,5", "the header has no column h"),
        ("1,-1,5,5,2,2,0.9,-1,-1,-1\n2,-1,6,5,2,2,0.9,-1,-1,-1", "Detections with no id"),
        ("id,t,x,y\n1,0,-1,-1\n1,1,-1,-1", "x is -1 and y is -1 in every row"),
        ("id,t,x,y\n1,0,0,0\n2,1,5,5", "Every track has one point"),
        ("id,t,x,y\n1,2026-03-04 10:00,0,0", "Line 2: .* no seconds"),
        (CLEAN + "2,0.5,7,7,4,9", "Line 6: track '2' is in another place at the same time on line 3"),
        ("id;t;x;y\n1;0;950;0\n1;1;1.020;0", "Line 3: x is '1.020', which may be thousands or decimals"),
        ("id,t,x,y\n1,03/04/2026 10:00:00,0,0", "Line 2: .* the day and the month could be swapped"),
        ("id,t,x,y\n1,5,0,0\n1,2026-03-04 10:00:00,0,0", "Line 3: t is '2026"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "module, limit", [(tables, "MAX_BYTES"), (tables, "MAX_LINES"), (trackfile, "MAX_TRACKS")]
)
def test_a_file_past_a_limit_is_refused_however_well_it_packs(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 20_000)
    rows = "".join(f"{n},0,0,0,1,1\n" for n in range(30_000))
    with pytest.raises(InputError, match="over the limit"):
        read(gzip.compress(f"{HEADER}\n{rows}".encode()), "tracks.csv.gz")


quick = settings(max_examples=25, deadline=None, derandomize=True)
numbers = st.floats(-1e9, 1e9) | st.integers(0, 5)
points = st.dictionaries(st.tuples(st.integers(0, 6), numbers), st.tuples(numbers, numbers), min_size=1)


def written(table):
    moving = ["9,0,0,0", "9,1,1,1"]
    return moving + [
        f"{track},{float(t)!r},{float(x)!r},{float(y)!r}" for (track, t), (x, y) in table.items()
    ]


@quick
@given(points, st.randoms())
def test_order_repeats_and_locale_never_change_the_result(read, table, random):
    rows = written(table)
    mixed = "\r\n".join(["track_id,t,x,y", *random.sample(rows * 2, 2 * len(rows))])
    clean = read("\n".join(["track_id,t,x,y", *rows]))
    assert contents(read(mixed.replace(",", "\t").replace(".", ","))) == contents(clean)


@quick
@given(points)
def test_any_table_that_reads_can_be_learned(read, table):
    paths = read("\n".join(["track_id,t,x,y", *written(table)])).paths
    model = Activities.learn(paths)
    assert (abs(model.assess(paths).unusual) < 1e9).sum() == len(paths)
    assert model.reason(paths, 0)


@settings(quick, max_examples=120)
@given(
    st.integers(0, len(CLEAN)),
    st.binary(max_size=6) | st.text('019,;.:-/"\r\n eT', max_size=14).map(str.encode),
)
def test_damage_gives_tracks_or_one_line(read, place, junk):
    try:
        assert read(CLEAN.encode()[:place] + junk + CLEAN.encode()[place:]).ids
    except InputError as error:
        assert len(str(error).splitlines()) == 1
