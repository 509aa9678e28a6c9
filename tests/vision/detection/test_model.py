import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler

import pytest
from click.testing import CliRunner

from analytics.core.errors import InputError
from analytics.simulation import Scene, walker
from analytics.vision.detection import model
from analytics.vision.detection.model import State
from surveil_site.commands.analyze import analyze
from tests.support.detectors import toy_model
from tests.support.receivers import Receiver
from tests.support.servers import wait_for


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.received.append(self.path)
        self.server.answering.wait()
        content = self.server.files.get(self.path.partition("/resolve/")[0].lstrip("/"), b"")
        self.send_response_only(200 if content else 404)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with Receiver(Hub) as server:
        address = f"http://127.0.0.1:{server.port}"
        server.files, server.answering = dict.fromkeys(model.REPOSITORIES, toy_model()), threading.Event()
        server.answering.set()
        monkeypatch.delenv("SURVEIL_DETECTOR")
        for name, value in {"XDG_CACHE_HOME": tmp_path / "cache", "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr(model, "SHA256", hashlib.sha256(toy_model()).hexdigest())
        yield server
        server.answering.set()
        finish()


def finish():
    for thread in threading.enumerate():
        if thread.name == "detector-download":
            thread.join()


def download(folder, **options):
    model.download(folder, **options)
    finish()
    return model.status(folder)


def test_the_model_is_downloaded_once_into_a_private_folder(hub, tmp_path):
    site = tmp_path / "site"
    assert download(site).state == State.READY and model.load(site)
    assert site.stat().st_mode & 0o077 == 0
    hub.received.clear()
    assert download(site, retry=True).state == State.READY and not hub.received


def test_a_file_with_another_sum_is_refused_and_the_next_copy_is_tried(hub, tmp_path):
    hub.files = dict.fromkeys(model.REPOSITORIES, toy_model() + b"\x32\x01x")
    assert download(tmp_path).state == State.MISSING
    hub.files[model.REPOSITORIES[1]] = toy_model()
    assert download(tmp_path, retry=True).state == State.READY


def test_after_a_failure_it_says_how_to_get_the_model_and_does_not_try_at_every_start(hub, tmp_path):
    hub.files.clear()
    assert model.MAKERS_URL in download(tmp_path).message and not model.load(tmp_path)
    hub.received.clear()
    assert download(tmp_path).state == State.MISSING and not hub.received


def test_a_hub_that_does_not_answer_holds_nothing_up(hub, tmp_path, monkeypatch):
    hub.answering.clear()
    model.download(tmp_path, wait=True)
    wait_for(lambda: hub.received)
    assert model.status(tmp_path).state == State.DOWNLOADING


def test_an_installed_model_is_used_at_once_and_a_bad_one_changes_nothing(tmp_path):
    model.install(tmp_path, io.BytesIO(toy_model()))
    first = model.load(tmp_path)
    for bad in (b"", b"<html>", toy_model(classes=3)):
        with pytest.raises(InputError, match="YOLOX"):
            model.install(tmp_path, io.BytesIO(bad))
    assert first and model.load(tmp_path) is first


@pytest.mark.parametrize(
    ("choice", "state"),
    [("OFF", State.OFF), ("toy.onnx", State.READY), ("text.onnx", State.BROKEN), ("none.onnx", State.BROKEN)],
)
def test_the_environment_chooses_and_nothing_is_downloaded(hub, tmp_path, monkeypatch, choice, state):
    (tmp_path / "toy.onnx").write_bytes(toy_model())
    (tmp_path / "text.onnx").write_text("Not found")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SURVEIL_DETECTOR", choice)
    assert download(tmp_path).state == state and not hub.received
    assert bool(model.load(tmp_path)) == (state == State.READY)


def test_analyze_works_whole_with_no_model_and_says_so(hub, tmp_path, monkeypatch):
    hub.files.clear()
    monkeypatch.setenv("SURVEIL_DATA_DIR", str(tmp_path / "site"))
    video = Scene([walker()], seconds=4).write(tmp_path / "walker.mp4")
    result = CliRunner().invoke(analyze, [str(video), "--out", str(tmp_path)], catch_exceptions=False)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["detector"]["message"] in result.stderr and summary["detector"]["state"] != State.READY
    assert summary["labels"] == {"unknown": 1}
    header, row = (tmp_path / "objects.csv").read_text().splitlines()
    assert header == "track_id,label,colours" and row.startswith("1,unknown,") and len(row) > 12
