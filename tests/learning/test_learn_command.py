import csv

import pytest
from click.testing import CliRunner

from surveil_site.cli import main


@pytest.fixture
def learn(street, tmp_path):
    tracks = [*street.traffic(20)[0], street.track([(600, 200), (0, 200)], 100, 40)]
    ids = [*range(100), "=</script><b>"]
    rows = (
        f"{each},{t},{x},{y},{s},{s}" for each, track in zip(ids, tracks, strict=True) for t, x, y, s in track
    )
    (tmp_path / "tracks.csv").write_text("\n".join(["track_id,t,x,y,w,h", *rows]))

    def learn(*options, name="tracks.csv"):
        return CliRunner().invoke(
            main, ["learn", str(tmp_path / name), "--out", str(tmp_path / "out"), *options]
        )

    return learn


@pytest.mark.parametrize("options, classes", [((), 5), (("--classes", "3"), 3), (("--classes", "1"), 1)])
def test_every_track_gets_a_class_and_a_score(learn, tmp_path, options, classes):
    assert learn(*options).exit_code == 0
    rows = list(csv.DictReader((tmp_path / "out/labels.csv").read_text().splitlines()))
    assert [row["track_id"] for row in rows] == [*map(str, range(100)), "'=</script><b>"]
    assert len({row["class"] for row in rows}) == classes
    assert max(rows, key=lambda row: float(row["unusual"])) is rows[-1]


def test_the_report_explains_the_most_unusual_track_and_keeps_its_id_as_text(learn, tmp_path):
    learn()
    report = (tmp_path / "out/report.html").read_text()
    assert "Against the usual direction here" in report
    assert "</script><b>" not in report
    assert "<script src" not in report


def test_classes_are_named_from_the_objects_file_of_the_same_tracks(learn, tmp_path):
    ids = [*range(100), "=</script><b>"]
    rows = [f"{each},{'person' if number % 5 == 4 else 'car'},red" for number, each in enumerate(ids)]
    (tmp_path / "objects.csv").write_text("\n".join(["track_id,label,colours", *rows]))
    assert "objects.csv" not in learn().output
    assert "People, left to right" in (tmp_path / "out/report.html").read_text()
    (tmp_path / "objects.csv").write_text("\n".join(["track_id,label,colours", *rows[1:]]))
    assert "objects.csv was not used. It has no row for track '0'." in learn().output
    assert "People, " not in (tmp_path / "out/report.html").read_text()


def test_bad_input_ends_with_one_line(learn):
    for result, cause in [(learn(name="gone.csv"), "No such file"), (learn("--classes", "500"), "1 to 101")]:
        assert result.exit_code == 1
        assert cause in result.output
        assert len(result.output.strip().splitlines()) == 1
