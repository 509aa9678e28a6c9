"""Heavy or untrusted work runs in a reused child process, which can crash or be killed without harm.

The function must live in a module that does not need Django.
"""

import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from analytics.core.errors import InputError

T = TypeVar("T")

# Live cameras and pages come first. A lower priority would starve an analysis beside busy programs.
NICENESS = 5
PATIENCE = 180.0  # seconds without progress; a first run also compiles the kernels

_spawn = multiprocessing.get_context("spawn")
_idle: list["Child"] = []
_idle_lock = threading.Lock()
_hint: Any = None


class ChildFailed(Exception):
    """The child crashed, hung or raised something other than an `InputError`."""


def spawn(serve: Callable[..., None], *args: Any) -> tuple[BaseProcess, Connection]:
    """Start a process that never outlives this one. `serve` gets the other end of the pipe, then `args`."""
    os.environ.setdefault("MALLOC_ARENA_MAX", "2")  # or glibc keeps each thread's freed megabytes apart
    ours, theirs = _spawn.Pipe()
    process = _spawn.Process(target=_begin, args=(serve, theirs, *args), daemon=True)
    process.start()
    theirs.close()
    return process, ours


class Child:
    def __init__(self) -> None:
        self.hint = _spawn.RawValue("i", 0)
        self.process, self.pipe = spawn(_serve, self.hint)

    def receive(self, beat: Callable[[], None], patience: float) -> tuple[str, Any]:
        deadline = time.monotonic() + patience
        try:
            while not self.pipe.poll(0.5):
                beat()
                if time.monotonic() > deadline:
                    raise ChildFailed(f"No progress for {patience:g} s.")
            beat()
            message: tuple[str, Any] = self.pipe.recv()
        except (EOFError, ConnectionError):
            raise ChildFailed("The process crashed.") from None
        return message

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def stream(
    beat: Callable[[], None],
    function: Callable[..., Iterator[T]],
    *args: Any,
    patience: float = PATIENCE,
    steer: Callable[[], int] = int,
) -> Generator[T, None, None]:
    """Run a generator function in a child. Closing the result early kills the child."""
    child = _take()
    try:
        child.hint.value = steer()
        child.pipe.send((function, args))
        while (message := child.receive(beat, patience))[0] == "item":
            yield message[1]
            child.hint.value = steer()
    except BaseException:
        child.kill()
        raise
    _idle.append(child)
    if message[0] == "raise":
        raise message[1]


def call(beat: Callable[[], None], function: Callable[..., T], *args: Any, patience: float = PATIENCE) -> T:
    """Run a plain function in a child."""
    (result,) = stream(beat, _once, function, *args, patience=patience)
    return result  # type: ignore[no-any-return]


def hint() -> int:
    """In a child: the number that the parent's `steer` gave last."""
    return int(_hint.value)


def _take() -> Child:
    with _idle_lock:
        while _idle:
            child = _idle.pop()
            if child.process.is_alive():
                return child
    return Child()


def _once(function: Callable[..., T], *args: Any) -> Iterator[T]:
    yield function(*args)


def _begin(serve: Callable[..., None], *args: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    serve(*args)


def _serve(pipe: Connection, shared_hint: Any) -> None:
    global _hint
    _hint = shared_hint
    os.nice(NICENESS)
    try:
        while True:
            pipe.send(_work(pipe, *pipe.recv()))
    except (EOFError, ConnectionError):
        return


def _work(pipe: Connection, function: Callable[..., Iterator[Any]], args: tuple[Any, ...]) -> tuple[str, Any]:
    try:
        for item in function(*args):
            pipe.send(("item", item))
    except InputError as error:
        return "raise", error
    except Exception:
        return "raise", ChildFailed(traceback.format_exc())
    return "end", None


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
