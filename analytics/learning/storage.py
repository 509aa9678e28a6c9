"""Learned models as plain arrays."""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_type_hints

import numpy as np

from analytics.core.arrays import State, nest, part

T = TypeVar("T")


def state_of(model: Any) -> State:
    state: State = {}
    for field in fields(model):
        value = getattr(model, field.name)
        state |= nest(field.name, state_of(value)) if is_dataclass(value) else {field.name: np.asarray(value)}
    return state


def restored(kind: type[T], state: State) -> T:
    values = {
        name: state[name][()] if name in state else restored(hint, part(name, state))
        for name, hint in get_type_hints(kind).items()
    }
    return kind(**values)
