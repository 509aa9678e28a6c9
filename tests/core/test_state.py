import io
from collections import deque
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.core import checkpoint, state
from analytics.core.arrays import Array
from analytics.core.state import StaleState


class Colour(StrEnum):
    RED = "red"


@dataclass
class Visit:
    colour: Colour
    box: tuple[float, float]
    jpeg: bytes
    left: float | None = None


class Stage:
    rows: Array
    visits: dict[tuple[int, int], Visit]
    steps: deque[float]

    def __init__(self, setting=0, fields=("x",)):
        self.setting, self.visits, self.steps = setting, {}, deque(maxlen=2)
        self.rows = np.zeros(0, [(name, "f4") for name in fields])


def through_bytes(value):
    return checkpoint.loads(checkpoint.dumps(state.save(value)))


@given(st.dictionaries(st.tuples(st.integers(), st.integers()), st.builds(Visit, box=st.just((0.5, np.inf)))))
def test_what_is_annotated_is_restored_and_settings_are_left_alone(visits):
    saved, restored = Stage(setting=1), Stage(setting=2)
    saved.visits, saved.rows = visits, np.ones(3, saved.rows.dtype)
    saved.steps += [1.0, 2.0]
    state.restore(restored, through_bytes(saved))
    restored.steps.append(3.0)
    assert (restored.setting, restored.visits, list(restored.steps)) == (2, visits, [2, 3])
    assert restored.rows["x"].tolist() == [1, 1, 1]


class WithAnotherAttribute(Stage):
    extra: int


class OfAnotherVersion(Stage):
    VERSION = 2


@pytest.mark.parametrize("target", [Stage(fields=("x", "y")), WithAnotherAttribute(), OfAnotherVersion()])
def test_a_state_of_other_code_is_stale(target):
    with pytest.raises(StaleState):
        state.restore(target, through_bytes(Stage()))


@settings(max_examples=150)
@given(st.integers(0), st.integers(1, 255), st.booleans())
def test_a_damaged_checkpoint_is_refused_or_harmless(place, change, cut):
    saved = {"a": np.arange(9.0), "b": {"c": "text", "d": b"bytes"}}
    data = bytearray(checkpoint.dumps(saved))
    data[place % len(data)] ^= change
    try:
        loaded = checkpoint.loads(bytes(data[: place % len(data)] if cut else data))
    except StaleState:
        return
    np.testing.assert_equal(loaded, saved)


def test_the_first_release_s_format_is_read_but_never_a_pickle():
    np.savez(data := io.BytesIO(), **{"checkpoint_version": 1, "a.b": [1, 2], "a.c": 3})
    np.testing.assert_equal(checkpoint.loads(data.getvalue()), {"a": {"b": [1, 2], "c": 3}})
    np.savez(data := io.BytesIO(), checkpoint_version=1, a=[print])
    with pytest.raises(StaleState):
        checkpoint.loads(data.getvalue())
