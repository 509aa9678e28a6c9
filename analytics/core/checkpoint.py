"""A pipeline's state as bytes: a zip of plain arrays, each with a checksum."""

import io
import zipfile

import numpy as np

from analytics.core.arrays import State
from analytics.core.errors import InputError

VERSION = 1
_VERSION_NAME = "checkpoint_version"


def dumps(state: State) -> bytes:
    data = io.BytesIO()
    np.savez(data, allow_pickle=False, **{**state, _VERSION_NAME: np.array(VERSION)})
    return data.getvalue()


def loads(data: bytes) -> State:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            state = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
            }
        version = int(state.pop(_VERSION_NAME))
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, RuntimeError) as error:
        raise InputError("The saved state of the analysis is damaged; analyse from the start.") from error
    if version != VERSION:
        raise InputError("The analysis was saved by another version of Surveil; analyse from the start.")
    return state
