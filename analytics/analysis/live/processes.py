"""Child processes that each watch several cameras.

One process can use little more than one core for analysis, because of the GIL, and would share that with the
pages. A process for each camera would cost several times the memory.
"""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from analytics.analysis.jit_warmup import load_kernels
from analytics.analysis.live.messages import Brief, Orders, Report
from analytics.analysis.live.watcher import Turns, Watcher
from analytics.core import cpus
from analytics.jobs.child import ChildFailed, spawn

SHARING = 8  # cameras in every lookout, before another is started
GRACE = 3.0  # seconds for the last reports, when a service manager stops the whole group of processes

_lookouts: list["Lookout"] = []
_choosing = threading.RLock()
_numbers = count()


class Line:
    """One end of a pipe that many cameras share. Each message goes with its camera's number."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._sending = pipe, threading.Lock()

    def send(self, number: int, message: object) -> None:
        with self._sending, suppress(OSError):  # the reader learns that the other end has gone
            self._pipe.send((number, message))

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        with suppress(EOFError, OSError):
            while True:
                yield self._pipe.recv()


@dataclass
class Post:
    """A job's hold on its camera's watcher."""

    order: Callable[[Orders], None]
    show: Callable[[bytes], None]
    kill: Callable[[], None]
    reports: SimpleQueue[Report | ChildFailed] = field(default_factory=SimpleQueue)


class Lookout:
    def __init__(self) -> None:
        self.posts: dict[int, Post] = {}
        self.process, pipe = spawn(_serve)
        self.line = Line(pipe)
        threading.Thread(target=self._receive, name="lookout", daemon=True).start()

    def _receive(self) -> None:
        for number, message in self.line:
            post = self.posts.get(number)
            if post and isinstance(message, bytes):
                post.show(message)
            elif post:
                post.reports.put(message)
        with _choosing:
            _lookouts.remove(self)
            for post in self.posts.values():
                post.reports.put(ChildFailed("The process that watches this camera has ended."))
        self.process.join()


def choose() -> Lookout:
    with _choosing:
        if len(_lookouts) < cpus.available() and all(len(each.posts) >= SHARING for each in _lookouts):
            _lookouts.append(Lookout())
        return min(_lookouts, key=lambda each: len(each.posts))


def cameras() -> int:
    with _choosing:
        return sum(len(each.posts) for each in _lookouts)


@contextmanager
def posted(brief: Brief, show: Callable[[bytes], None]) -> Iterator[Post]:
    with _choosing:
        lookout, number = choose(), next(_numbers)
        post = lookout.posts[number] = Post(partial(lookout.line.send, number), show, lookout.process.kill)
    try:
        lookout.line.send(number, brief)
        yield post
    finally:
        lookout.line.send(number, None)
        with _choosing:
            del lookout.posts[number]


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGTERM, lambda *_: threading.Timer(GRACE, os._exit, [1]).start())
    # An analysis gives up the GIL for each of its kernels, and would wait 5 ms each time to get it back.
    sys.setswitchinterval(0.0002)
    line, turns, watchers = Line(pipe), Turns(), dict[int, Watcher]()
    threading.Thread(target=_load_kernels, args=[turns], daemon=True).start()
    for number, message in line:
        if isinstance(message, Brief):
            send = partial(line.send, number)
            watchers[number] = Watcher(message, turns, send)
            threading.Thread(target=_run, args=[watchers[number], send], name="watcher", daemon=True).start()
        else:
            (watchers[number] if message else watchers.pop(number)).inbox.put(message)


def _load_kernels(turns: Turns) -> None:
    """On no camera's thread: the first time, it takes longer than a lease lasts."""
    try:
        load_kernels()
    finally:
        turns.kernels_loaded.set()


def _run(watcher: Watcher, send: Callable[[object], None]) -> None:
    try:
        watcher.run()
    except Exception:
        send(ChildFailed(traceback.format_exc()))
