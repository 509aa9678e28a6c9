"""Surveil as users run it: real processes, spoken to over HTTP."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.servers import free_port, wait_for

ROOT = Path(__file__).parents[2]
PASSWORD = "a long test password"


class Site:
    def __init__(self, folder, **environment):
        self.folder, self.port, self.processes = Path(folder), free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"
        self.prefix = []  # of each command
        self.log_path = self.folder / "log.txt"
        self.environment = os.environ | {
            "SURVEIL_DATA_DIR": str(self.folder / "data"),
            "DJANGO_SETTINGS_MODULE": "surveil_site.settings",
            "PYTHONUNBUFFERED": "1",
            **environment,
        }
        self.environment.pop("DJANGO_ALLOW_ASYNC_UNSAFE", None)
        self.api = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def run(self, *args, check=True):
        command = [*self.prefix, sys.executable, "-m", "surveil_site", *map(str, args)]
        done = subprocess.run(command, env=self.environment, cwd=ROOT, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done

    def spawn(self, *args):
        with self.log_path.open("a") as log:
            command = [*self.prefix, sys.executable, "-m", "surveil_site", *map(str, args)]
            process = subprocess.Popen(command, env=self.environment, cwd=ROOT, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def serve(self, *args, command="serve"):
        process = self.spawn(command, "--port", self.port, *args)
        wait_for(lambda: process.poll() is not None or self.is_up())
        assert process.poll() is None, self.log
        if "Authorization" not in self.api.headers:
            self.api.headers["Authorization"] = f"Bearer {self.run('token', 'tests').stdout.strip()}"
        return process

    def is_up(self):
        try:
            return self.api.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self.api.close()

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def setup_link(self):
        return re.search(r"http\S+/setup/\S+", self.log)[0]

    def get(self, path, **params):
        return self.api.get(path, params=params or None).raise_for_status().json()

    def add_camera(self, name="Gate", **fields):
        return self.api.post("/api/cameras", json={"name": name, **fields}).raise_for_status().json()["id"]

    def upload(self, camera_id, path, name=None):
        with path.open("rb") as file:
            reply = self.api.post(
                f"/api/cameras/{camera_id}/footage", files={"file": (name or path.name, file)}
            )
        return reply.raise_for_status().json()["id"]

    def analysed(self, footage_id):
        wait_for(lambda: self.get(f"/api/footage/{footage_id}")["status"] in ("done", "failed"))
        return self.get(f"/api/footage/{footage_id}")


@pytest.fixture
def new_site(tmp_path):
    """An embedded site that has not been started."""
    site = Site(tmp_path)
    yield site
    site.stop()


@pytest.fixture
def scaled_site(tmp_path, redis, postgres):
    """A site on Redis and PostgreSQL that has not been started."""
    site = Site(tmp_path, REDIS_URL=redis.url, DATABASE_URL=postgres.new_database())
    yield site
    site.stop()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """One running embedded site for all tests that only need a camera of their own."""
    site = Site(tmp_path_factory.mktemp("site"))
    site.serve()
    # Tests store results with dates long past, and retention runs every minute.
    for_ever = dict.fromkeys(("tracks_days", "alarms_days", "recordings_days"))
    site.api.patch("/api/retention", json=for_ever).raise_for_status()
    yield site
    site.stop()
    assert " ERROR " not in site.log, site.log
