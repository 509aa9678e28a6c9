"""Saved state as bytes: a zip of one JSON document and plain arrays, each with a checksum."""

import io
import json
import zipfile
from typing import Any, BinaryIO

import numpy as np

from analytics.core.arrays import Array
from analytics.core.state import StaleState, State

_TREE = "state.json"


def dumps(state: State) -> bytes:
    dump(state, data := io.BytesIO())
    return data.getvalue()


def dump(state: State, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w") as archive:

        def write(leaf: Array | bytes) -> dict[str, str]:
            name = f"{len(archive.filelist)}.{'bin' if isinstance(leaf, bytes) else 'npy'}"
            with archive.open(name, "w") as member:
                member.write(leaf) if isinstance(leaf, bytes) else np.save(member, leaf, allow_pickle=False)
            return {"@member": name}

        archive.writestr(_TREE, json.dumps(state, default=write))


def loads(data: bytes) -> State:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "checkpoint_version.npy" in archive.namelist():
                return _format_1(archive)
            state: State = json.loads(
                archive.read(_TREE),
                object_hook=lambda node: _read(archive, node["@member"]) if "@member" in node else node,
            )
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, RuntimeError) as error:
        raise StaleState("The saved state of the analysis is damaged.") from error
    return state


def _read(archive: zipfile.ZipFile, name: str) -> Any:
    data = archive.read(name)
    return np.load(io.BytesIO(data), allow_pickle=False) if name.endswith(".npy") else data


def _format_1(archive: zipfile.ZipFile) -> State:
    """Release 0.1.0 stored every value as an array, under its dotted path."""
    state: State = {}
    for member in archive.namelist():
        *parents, name, _ = member.split(".")
        node, array = state, _read(archive, member)
        for parent in parents:
            node = node.setdefault(parent, {})
        node[name] = array if array.ndim else array.item()
    del state["checkpoint_version"]
    return state
