"""Real server programs on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import pytest


def program(name):
    """Where a program is. A test skips without it, except in CI, where nothing may be skipped."""
    debian = [*sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin"))), "/usr/sbin"]
    path = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"]]))
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=120):
    """The condition's first true value."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, f"Still not so after {seconds} s"
        time.sleep(min(0.1 + waited / 20, 0.5))  # asking takes CPU time from what is waited for
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """A program that listens on a port, and can be stopped and started again there."""

    stop_signal = signal.SIGKILL

    def __init__(self, command, port, **options):
        self.command, self.port, self.options = [str(part) for part in command], port, options
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self.options
        )
        wait_for(self.is_ready, 30)

    def is_ready(self):
        return is_listening(self.port)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Redis(Server):
    def __init__(self):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        super().__init__([program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""], port)


class Postgres(Server):
    stop_signal = signal.SIGINT

    def __init__(self, folder):
        # PostgreSQL refuses to run as root.
        options = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        if options:
            shutil.chown(folder, "nobody")
        initdb = [program("initdb"), "-D", folder, "-U", "surveil", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        port = free_port()
        self.base = f"postgres://surveil@127.0.0.1:{port}"
        serve = [program("postgres"), "-D", folder, "-p", port, "-h", "127.0.0.1", "-k", "", "-F"]
        super().__init__(serve, port, **options)

    def is_ready(self):
        try:
            psycopg.connect(f"{self.base}/postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self):
        name = f"site_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self.base}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.base}/{name}"


@pytest.fixture
def redis():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        yield server
        server.stop()
