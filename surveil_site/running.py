"""Starting and stopping the web server and the workers, together or apart."""

import asyncio
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Collection
from typing import NoReturn

import click
import django
from django.conf import settings
from django.db import OperationalError, connection, connections
from filelock import FileLock, Timeout

from analytics.core import cpus
from analytics.core.errors import InputError
from analytics.maintenance import counters
from surveil_site import reserve

QUEUES = ("control", "batch", "live")
SHUTDOWN_SECONDS = 3


def set_up_django() -> None:
    os.umask(0o077)  # footage, the database and backups are private to their owner
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "surveil_site.settings")
    django.setup()
    # Django spools request bodies here, and the system's folder may be small or in memory.
    tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)


def prepare() -> None:
    """Set Django up on a database that is ready for use."""
    set_up_django()
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise InputError(f"The database cannot be opened: {str(error).splitlines()[0]}") from None
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        counters.migrate()


def claim_data_folder() -> FileLock:
    """The caller keeps the lock for as long as it runs."""
    lock = FileLock(settings.DATA_DIR / "serve.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Surveil is already serving {settings.DATA_DIR}. Stop that one first.") from None
    return lock


def tidy_after_last_run() -> None:
    """With no Redis there is no other worker, so what is leased or half-written was left by a crash."""
    from analytics.jobs import leases

    if not settings.REDIS_URL:
        leases.release_all()
        for leftover in settings.FILE_UPLOAD_TEMP_DIR.glob("*.upload*"):
            leftover.unlink()


def require_device() -> None:
    from analytics.vision import devices

    devices.require(settings.DEVICE)


def require_scaled() -> None:
    if not settings.REDIS_URL or connection.vendor != "postgresql":
        raise InputError(
            "Set REDIS_URL and DATABASE_URL (PostgreSQL), or use `surveil serve`, which needs neither."
        )


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"Cannot listen on {host} port {port}: {cause}.") from None


def serve_web(listener: socket.socket, when_ready: Callable[[], None] = lambda: None) -> NoReturn:
    import uvicorn

    from analytics.accounts import setup
    from analytics.jobs import events, leases
    from surveil_site.asgi import application

    host, port = listener.getsockname()[:2]
    if host not in ("127.0.0.1", "::1") and not settings.SITE_URL and "SURVEIL_HOSTS" not in os.environ:
        settings.ALLOWED_HOSTS.append("*")  # the names that a local network has for this machine are unknown
    reserve.guard(settings.DATA_DIR)
    setup.note_address(host, port)
    _announce(settings.SITE_URL or _address(host, port))
    config = uvicorn.Config(
        application,
        lifespan="off",
        log_config=None,
        access_log=False,
        ws_max_size=2**16,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )

    async def main() -> None:
        events.use_loop(asyncio.get_running_loop())
        threading.Thread(target=when_ready, daemon=True).start()
        await uvicorn.Server(config).serve([listener])
        _exit()

    _on_stop_signals(leases.stopping.set)
    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(main())
    _exit()


def work(queues: Collection[str]) -> NoReturn:
    from analytics.analysis.live.job import start_process
    from analytics.jobs import events, leases

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    events.use_loop(loop)
    _on_stop_signals(leases.stopping.set)
    if "live" in queues:
        threading.Thread(target=start_process, daemon=True).start()
    start_workers(queues)
    click.echo("The worker is ready.")
    leases.stopping.wait()
    _exit()


def start_workers(queues: Collection[str]) -> None:
    """One Celery worker for each queue, so that none can starve another. Beat runs beside `control`."""
    from celery.beat import EmbeddedService

    from analytics.jobs import leases
    from analytics.maintenance import heartbeat, periodic
    from analytics.vision.detection import model
    from surveil_site.celery import app

    # A page gives up the GIL for each query, and would wait 5 ms each time to get it back from a job.
    sys.setswitchinterval(0.0005)
    heartbeat.start(queues)
    model.download(settings.DATA_DIR)
    for queue in queues:
        _start_worker(queue)
        if queue == "control":
            periodic.request_all()
            beat = EmbeddedService(app, thread=True, scheduler_cls="celery.beat:Scheduler", max_interval=1)
            beat.start()  # type: ignore[union-attr]
    leases.dispatch()
    connections.close_all()


def _start_worker(queue: str) -> None:
    from celery.worker import WorkController

    from surveil_site.celery import make_app

    threads = {
        "control": 16,
        "batch": max(2, cpus.available() // 2),
        "live": settings.MAX_CAMERAS_PER_WORKER + 1,  # a full worker needs one to pass cameras on
    }
    worker = WorkController(
        app=make_app(),
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        pool="threads",
        concurrency=threads[queue],
        queues=[queue],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        use_eventloop=False,  # Celery's event loop is one for the whole process
    )
    threading.Thread(target=worker.start, name=f"worker-{queue}", daemon=True).start()


def _address(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _announce(address: str) -> None:
    from analytics.accounts import setup

    click.echo(f"Surveil is at {address}/ and keeps its data in {settings.DATA_DIR}")
    if link := setup.link():
        click.echo(f"Create the first admin with this one-time link:\n\n    {address}{link}\n")
    connections.close_all()


def _on_stop_signals(stop: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())


def _exit() -> NoReturn:
    """Give jobs a moment to hand back their leases. Pool threads would otherwise hold the exit for ever."""
    from analytics.jobs import leases

    leases.stop(within=SHUTDOWN_SECONDS)
    os._exit(0)
