"""Heavy or untrusted work runs in child processes, which can crash or be killed without harm.

A task is a generator function, in a module that does not need Django. It runs in a thread of the child; its
items go to the parent, and the parent may send it controls. Batch tasks have a reused child to themselves.
Live cameras share children: one process could use little more than one core, because of the GIL, and a
process for each camera would cost several times the memory.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from typing import Any, Literal, TypeVar

from analytics.core import cpus
from analytics.core.errors import InputError

T = TypeVar("T")
MessageKind = Literal["start", "control", "cancel", "item", "end"]

# Live cameras and pages come first. Beside a busy program this gets a quarter of a core, and SCHED_IDLE 1%.
NICENESS = 5
PATIENCE = 180.0  # seconds without an item; a first run also compiles the kernels
TASKS_BEFORE_ANOTHER = 8  # in every shared child, before another is started
TRIM_AFTER = 1.0  # seconds of a task
GRACE = 3.0  # seconds for the last items, when a service manager stops the whole group of processes

_children: list["Child"] = []
_lock = threading.RLock()
_task_ids = count()
_current = threading.local()


class ChildFailed(Exception):
    """The child crashed, hung or raised something other than an `InputError`."""


class Channel:
    """One end of a child's pipe. Each message is a task's id, a kind and a value."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._sending = pipe, threading.Lock()

    def send(self, task_id: int, kind: MessageKind, value: object = None) -> None:
        with self._sending, suppress(OSError):  # the reader finds out that the other end has gone
            self._pipe.send((task_id, kind, value))

    def __iter__(self) -> Iterator[tuple[int, MessageKind, Any]]:
        with suppress(EOFError, OSError):
            while True:
                yield self._pipe.recv()


@dataclass
class Handle:
    """The parent's side of a task."""

    on_bytes: Callable[[bytes], None] | None
    messages: SimpleQueue[tuple[MessageKind, Any]] = field(default_factory=SimpleQueue)

    def deliver(self, kind: MessageKind, value: object) -> None:
        if self.on_bytes and isinstance(value, bytes):
            self.on_bytes(value)
        else:
            self.messages.put((kind, value))

    def receive(self, idle: Callable[[], None], patience: float) -> tuple[MessageKind, Any]:
        # Counted in waits, so that time for which this process was suspended is not blamed on the child.
        for _ in range(max(round(patience / 0.25), 1)):
            with suppress(Empty):
                return self.messages.get(timeout=0.25)
            idle()
        raise ChildFailed(f"No progress for {patience:g} s.")


class Child:
    def __init__(self, shared: bool, urgent: bool) -> None:
        os.environ.setdefault("MALLOC_ARENA_MAX", "2")  # or glibc keeps each thread's freed megabytes apart
        spawn = multiprocessing.get_context("spawn")
        ours, theirs = spawn.Pipe()
        self.process = spawn.Process(target=_serve, args=(theirs, shared, urgent), daemon=True)
        self.process.start()
        theirs.close()
        self.shared, self.urgent = shared, urgent
        self.channel, self.tasks = Channel(ours), dict[int, Handle]()
        self._receiver = threading.Thread(target=self._receive, name="child", daemon=True)
        self._receiver.start()

    def _receive(self) -> None:
        try:
            for task_id, kind, value in self.channel:
                if handle := self.tasks.get(task_id):
                    handle.deliver(kind, value)
        finally:
            self.process.kill()
            self.process.join()
            with _lock:
                _children.remove(self)
                for handle in self.tasks.values():
                    handle.deliver("end", ChildFailed("The process crashed."))

    def kill(self) -> None:
        self.process.kill()
        self._receiver.join()


def stream(
    beat: Callable[[], None],
    function: Callable[..., Iterator[T]],
    *args: Any,
    patience: float = PATIENCE,
    steer: Callable[[], object] = lambda: None,
    on_bytes: Callable[[bytes], None] | None = None,
    shared: bool = False,
    urgent: bool = False,
) -> Generator[T, None, None]:
    """Run a task. Closing the result early stops it.

    `beat` and `steer` are called several times a second; what `steer` gives, unless None, is sent as a
    control. With `on_bytes`, items that are bytes go to it at once, however long the caller is busy.
    An `urgent` task, for which someone is waiting, does not give way to other programs.
    """

    def tick() -> None:
        beat()
        if (control := steer()) is not None:
            child.channel.send(task_id, "control", control)

    first_control, handle = steer(), Handle(on_bytes)
    with _lock:
        child, task_id = _choose(shared, urgent), next(_task_ids)
        child.tasks[task_id] = handle
    try:
        child.channel.send(task_id, "start", (function, args, first_control))
        while (message := handle.receive(tick, patience))[0] == "item":
            yield message[1]
            tick()
    except BaseException as error:
        if isinstance(error, ChildFailed) or not shared:
            child.kill()
        raise
    finally:
        child.channel.send(task_id, "cancel")
        with _lock:
            del child.tasks[task_id]
    if message[1]:
        raise message[1]


def call(beat: Callable[[], None], function: Callable[..., T], *args: Any, **options: Any) -> T:
    """Run a plain function in a child."""
    (result,) = stream(beat, _once, function, *args, **options)
    return result  # type: ignore[no-any-return]


def shared_tasks() -> int:
    with _lock:
        return sum(len(child.tasks) for child in _children if child.shared)


def _choose(shared: bool, urgent: bool) -> Child:
    peers = [
        child
        for child in _children
        if (child.shared, child.urgent) == (shared, urgent) and child.process.is_alive()
    ]
    best = min(peers, key=lambda child: len(child.tasks), default=None)
    if best and not best.tasks:
        return best
    if best and shared and (len(best.tasks) < TASKS_BEFORE_ANOTHER or len(peers) >= cpus.available()):
        return best
    _children.append(Child(shared, urgent))
    return _children[-1]


# The rest runs in the child.


class Task(threading.Thread):
    def __init__(self, channel: Channel, task_id: int, function: Any, args: Any, control: object) -> None:
        super().__init__(name="task", daemon=True)
        self.channel, self.id, self.function, self.args = channel, task_id, function, args
        self.controls = [] if control is None else [control]
        self.cancelled = False

    def run(self) -> None:
        _current.controls, failure, began = self.controls, None, time.monotonic()
        try:
            for item in self.function(*self.args):
                if self.cancelled:
                    break
                self.channel.send(self.id, "item", item)
        except Exception as error:
            failure = error if isinstance(error, InputError) else ChildFailed(traceback.format_exc())
        self.channel.send(self.id, "end", failure)
        if time.monotonic() - began > TRIM_AFTER:
            trim()


def trim() -> None:
    """Or a long-lived child keeps growing: large arrays linger in cycles, and glibc keeps what is freed."""
    gc.collect()
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)


def controls() -> Iterator[Any]:
    """In a task: the controls that have come since the last call."""
    while _current.controls:
        yield _current.controls.pop(0)


def reporting(work: Callable[[Callable[[float], None]], object]) -> Iterator[float]:
    """In a task: run `work`, and give each share that it reports to its argument."""
    shares: SimpleQueue[float | None] = SimpleQueue()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work, shares.put)
        running.add_done_callback(lambda _: shares.put(None))
        yield from iter(shares.get, None)
        running.result()


def _once(function: Callable[..., T], *args: Any) -> Iterator[T]:
    yield function(*args)


def _serve(pipe: Connection, shared: bool, urgent: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: threading.Timer(GRACE * shared, os._exit, [1]).start())
    if shared:
        # An analysis gives up the GIL for each of its kernels, and would wait 5 ms each time to get it back.
        sys.setswitchinterval(0.0002)
    elif not urgent:
        os.nice(NICENESS)
    channel, tasks = Channel(pipe), dict[int, Task]()
    for task_id, kind, value in channel:
        if kind == "start":
            tasks[task_id] = Task(channel, task_id, *value)
            tasks[task_id].start()
        elif kind == "control":
            tasks[task_id].controls.append(value)
        else:
            tasks.pop(task_id).cancelled = True
    os._exit(0)  # the parent has gone
