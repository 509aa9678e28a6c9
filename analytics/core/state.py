"""One way to save and restore the state of stages and learned models.

An object's state is the attributes that its class annotates, as in a dataclass:

    class Drift:
        VERSION: ClassVar = 2  # raise it when a saved value changes its meaning; 1 if left out
        _details: Array
        _due: float

Dataclasses and named tuples are built anew. Other objects are restored in place, so what they derive from
their settings stays. A class may define `before_save()` and `after_restore()`.
"""

from collections import deque
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from analytics.core.errors import InputError

T = TypeVar("T")

# A tree of dictionaries and lists, whose leaves are arrays, bytes, numbers, strings and None.
State = dict[str, Any]

_VERSION = "@version"


class StaleState(InputError):
    """The state was saved by other code or with other settings, and does not fit."""


def save(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Enum):
        return value.value
    kind: type = type(value)
    if attributes := _attributes(kind):
        getattr(value, "before_save", bool)()
        return {_VERSION: _version(kind)} | {name: save(getattr(value, name)) for name in attributes}
    if isinstance(value, dict):
        return [[save(key), save(item)] for key, item in value.items()]
    return [save(item) for item in value] if isinstance(value, list | tuple | deque) else value


def load(kind: type[T], state: State, into: T | None = None) -> T:
    try:
        loaded: T = _load(kind, state, into)
    except (KeyError, TypeError, ValueError) as error:
        raise StaleState(f"The saved state of {kind.__name__} is from another version of Surveil.") from error
    return loaded


def restore(target: object, state: State) -> None:
    """After `StaleState`, the target may be partly restored, and must not be used."""
    load(type(target), state, into=target)


def _load(hint: Any, saved: Any, current: Any = None) -> Any:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is UnionType or NoneType in parts:
        return None if saved is None else _load(parts[0], saved, current)
    if kind is np.ndarray or isinstance(saved, np.ndarray):
        return _array(saved, current)
    if _attributes(kind):
        return _object(kind, saved, current)
    if kind is dict:
        return {_load(parts[0], key): _load(parts[1], item) for key, item in saved}
    if kind is tuple and parts[-1] is not ...:
        return tuple(_load(part, item) for part, item in zip(parts, saved, strict=True))
    if kind in (list, tuple, deque):
        items = [_load(parts[0], item) for item in saved]
        return deque(items, current.maxlen) if kind is deque else kind(items)
    return kind(saved)


def _array(saved: Any, current: Any) -> Any:
    if isinstance(current, np.ndarray) and current.dtype.names and saved.dtype != current.dtype:
        raise TypeError("The array has other fields.")
    return np.array(saved)


def _object(kind: Any, saved: State, current: Any) -> Any:
    attributes = _attributes(kind)
    if saved.get(_VERSION, 1) != _version(kind) or saved.keys() - {_VERSION} != attributes.keys():
        raise ValueError(f"{kind.__name__} has another version or other attributes.")
    values = {
        name: _load(hint, saved[name], getattr(current, name, None)) for name, hint in attributes.items()
    }
    if is_dataclass(kind) or issubclass(kind, tuple):
        current = kind(**values)
    else:
        vars(current).update(values)
    getattr(current, "after_restore", bool)()
    return current


def _version(kind: type) -> int:
    return getattr(kind, "VERSION", 1)


@cache
def _attributes(kind: type) -> dict[str, Any]:
    if issubclass(kind, Enum):
        return {}
    hints = get_type_hints(kind)
    if is_dataclass(kind):
        return {field.name: hints[field.name] for field in fields(kind) if field.init}
    return {name: hint for name, hint in hints.items() if ClassVar not in (hint, get_origin(hint))}
