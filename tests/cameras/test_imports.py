"""A recorder's folder or zip, from the disk and from a page, to files on the right cameras."""

import json
import os
import re
import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect
from rich.progress import Progress

from analytics.cameras import disk_import, imports
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.imports import Import
from analytics.video import folders
from tests.support.rows import run_jobs


@pytest.fixture
def export(tmp_path, views):
    """Two channels, each with two consecutive files, and what a recorder leaves beside them."""
    folder = tmp_path / "export"
    folder.mkdir()
    for channel, parts in enumerate(views, 1):
        for part, start in zip(parts, ("100000", "100004"), strict=False):
            (folder / f"ch{channel}_20260301{start}.mp4").write_bytes(part.read_bytes())
    (folder / "player.exe").write_bytes(b"MZ")
    (folder / "broken.mp4").write_bytes(b"not a video")
    return folder


def zipped(folder):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w") as archive:
        for file in folder.iterdir():
            archive.write(file, f"../{file.name}")
    return path


def from_disk(*paths, camera=None, start=True):
    with disk_import.planned(paths, camera, Progress(disable=True), dry_run=not start) as plan:
        lines = list(disk_import.describe(plan, every_file=True))
        if start:
            imports.start(plan)
    return lines


def files_by_camera():
    return {
        it.name: [file.name.rpartition("/")[2] for file in it.footage.all()] for it in Camera.objects.all()
    }


SORTED = {f"Channel {n}": [f"ch{n}_20260301100000.mp4", f"ch{n}_20260301100004.mp4"] for n in (1, 2)}


@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_or_zip_is_sorted_by_channel_and_added_once(db, export, packed):
    source = zipped(export) if packed else export
    lines = from_disk(source, start=False)
    assert "Channel 2 (a new camera): 2 files" in lines and "2026-03-01 10:00:04" in lines[2]
    assert "broken.mp4" in lines[-1] and not Camera.objects.exists() and not Import.objects.exists()

    from_disk(source)
    assert files_by_camera() == SORTED
    assert from_disk(source)[-1] == "Already in the site: 4 files" and files_by_camera() == SORTED


def test_files_are_read_in_place_and_new_ones_join_their_camera(
    admin, export, views, django_capture_on_commit_callbacks
):
    from_disk(export)
    Camera.objects.filter(name="Channel 2").update(name="Yard")
    (export / "ch2_20260301100008.mp4").write_bytes(views[1][2].read_bytes())
    before = {path: path.read_bytes() for path in export.iterdir()}
    from_disk(export)
    run_jobs()
    yard = Camera.objects.get(name="Yard").footage.all()
    assert [(it.status, it.path.is_symlink()) for it in yard] == [("done", True)] * 3
    assert len({it.run for it in yard}) == 1

    with django_capture_on_commit_callbacks(execute=True):
        admin.delete(f"/api/footage/{yard[2].id}")
    assert not yard[2].path.exists() and before == {path: path.read_bytes() for path in export.iterdir()}


def test_a_counter_or_the_time_of_an_export_is_no_start(db, piled_folder):
    assert sum("start unknown" in line for line in from_disk(piled_folder)) == 3
    run_jobs()
    assert [(it.started_at, it.skipped, it.frames) for it in Footage.objects.all()] == [(None, [], 40)] * 3


def test_files_that_have_moved_are_found_again(db, export):
    from_disk(export)
    moved = export.rename(export.with_name("elsewhere"))
    from_disk(moved, start=False)
    assert not any(it.path.exists() for it in Footage.objects.all())
    from_disk(moved)
    assert [it.path.resolve().parent for it in Footage.objects.all()] == [moved] * 4


def test_a_zip_beside_what_was_unpacked_from_it_is_counted_once(db, export):
    from_disk(export, zipped(export).rename(export.with_name("download.zip")))
    run_jobs()
    assert {it.name: sum(file.analysed for file in it.footage.all()) for it in Camera.objects.all()} == {
        "Channel 1": 2,
        "Channel 2": 2,
    }


def test_a_damaged_zip_keeps_out_only_itself(db, export):
    (export / "cut.zip").write_bytes(b"PK")
    assert any("cut.zip cannot be unpacked" in line for line in from_disk(export))
    assert files_by_camera() == SORTED


def test_the_same_bytes_in_other_folders_are_other_files(db, views, tmp_path):
    for day, name in ("01", "gate"), ("01", "yard"), ("02", "gate"):
        (folder := tmp_path / f"2026-03-{day}/10/{name}").mkdir(parents=True)
        (folder / "00.00.mp4").write_bytes(views[0][0].read_bytes())
        if name == "yard" or day == "02":
            from_disk(tmp_path)
    assert files_by_camera() == {"gate": ["00.00.mp4"] * 2, "yard": ["00.00.mp4"]}


def drop(client, paths, root, camera=None, send=slice(None)):
    """As the page does it."""
    with closing(folders.Opener()) as opener:
        entries = [folders.Entry(it.relative_to(root).as_posix(), it.stat().st_size, it) for it in paths]
        files = [{"name": it.name, "size": it.size, "fingerprint": opener.fingerprint(it)} for it in entries]
    reply = client.post(
        "/uploads/", json.dumps({"camera": camera, "files": files}), "application/json"
    ).json()
    wanted = [(path, reply["uploads"].get(it["name"])) for path, it in zip(paths, files, strict=True)]
    for path, url in [it for it in wanted if it[1]][send]:
        client.patch(
            url, path.read_bytes(), "application/offset+octet-stream", headers={"Upload-Offset": "0"}
        )
    return reply


def test_a_folder_that_arrived_in_part_says_what_is_missing_and_resumes_anywhere(
    operator, admin, camera, export
):
    paths = sorted(export.glob("ch*"))
    page = drop(operator, paths, export.parent, send=slice(3))["page"]
    assert "1 of 4 files has not arrived" in operator.get(page).text
    assert "ch2_20260301100004.mp4" in operator.get(page).text and page in operator.get("/").text
    assert admin.get(page).status_code == 404

    again = drop(operator, paths, export.parent, camera=camera.id)
    assert again["page"] == page and len(again["uploads"]) == 1
    run_jobs()
    assert "Nothing has been analysed yet" in operator.get(page).text and not Footage.objects.exists()


def test_the_plan_can_be_changed_and_starts_once(operator, camera, export):
    page = drop(operator, [zipped(export)], export.parent)["page"]
    run_jobs()
    first, second = Import.objects.get().groups.all()
    operator.post(f"{page}groups/{first.id}", {"name": "Unused", "camera": camera.id})
    operator.post(f"{page}groups/{second.id}", {"name": "Yard"})
    moved, redated = second.files.all()
    operator.post(f"{page}files", {"file": moved.id, "group": ""})
    operator.post(f"{page}files", {"file": redated.id, "start": "2026-03-02T09:00:00"})
    for _ in range(2):
        operator.post(f"{page}start")
    assert files_by_camera() == {
        "Gate": SORTED["Channel 1"],
        "Camera 1": SORTED["Channel 2"][:1],
        "Yard": SORTED["Channel 2"][1:],
    }
    assert Footage.objects.get(camera__name="Yard").started_at.day == 2


def test_an_interrupted_file_resumes_on_its_camera_when_dropped_on_the_home_page(operator, views):
    path = views[0][0]
    first = drop(operator, [path], path.parent, send=slice(0))
    assert drop(operator, [path], path.parent) == first
    assert [(it.camera.name, it.status) for it in Footage.objects.all()] == [("Camera 1", "queued")]


def test_stopping_forgets_only_what_has_not_arrived(operator, camera, views):
    reply = drop(operator, views[0], views[0][0].parent, camera=camera.id, send=slice(1))
    assert "2 files have not arrived" in operator.get(reply["page"]).text
    operator.post(reply["stop"])
    assert [it.status for it in camera.footage.all()] == ["queued"]


def test_a_zip_that_would_grow_without_bound_is_refused(tmp_path):
    with zipfile.ZipFile(
        path := tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=4
    ) as archive:
        archive.writestr("a.mp4", bytes(folders.SMALL_BYTES + 1))
    with pytest.raises(InputError, match="would grow more than"):
        folders.members(path, path.name)


def test_a_chosen_folder_shows_its_plan_in_a_browser(page, site, export):
    page.goto("/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(export)
    expect(page.locator(".import-group")).to_have_count(2, timeout=60_000)
    for number, card in enumerate(page.locator(".import-group").all()):
        card.get_by_role("combobox").select_option("")
        card.get_by_label("Its name").fill(f"Imported {number}")
    card.get_by_text("Files and their starts").click()
    expect(card.get_by_label(re.compile("Start of .*100004"))).to_have_value("2026-03-01T10:00:04")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#tiles")).to_contain_text("Imported 1")

    # The page and the command tell a file by the same fingerprint.
    assert "Already in the site: 4 files" in site.run("import", export, "--dry-run").stdout


def test_names_need_not_be_utf_8(db, export):
    (export / os.fsdecode(b"b\xe4d.mp4")).write_text("junk")
    (export / os.fsdecode(b"b\xe4d.zip")).write_text("junk")
    (export / "ch1_20260301100000.mp4").rename(export / os.fsdecode(b"ch1_20260301100000\xe4.mp4"))
    lines = from_disk(export.rename(export.with_name(os.fsdecode(b"G\xe4rten"))))
    assert files_by_camera() == SORTED and sum(line.startswith("Left out") for line in lines) == 3
