"""YOLOX on ONNX Runtime: boxes, labels and scores for a picture of any size."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

import cv2
import numpy as np
from platformdirs import user_cache_path

from analytics.core.arrays import Array, Image
from analytics.core.errors import InputError
from analytics.vision.records import Label

LABELS = tuple(Label)
# The box's centre and size, from 0 to 1 of the picture, and an index into LABELS.
DETECTION = np.dtype([*((name, "f8") for name in ("x", "y", "w", "h", "score")), ("label", "i8")])
STRIDES = (8, 16, 32)
PADDING = 114  # the grey that the model was trained with
MIN_SCORE = 0.1
MAX_OVERLAP = 0.55  # intersection over union, above which two boxes are of one object

# COCO's classes by their number. The others are things, in which there is no interest.
_COCO = {0: Label.PERSON, 1: Label.BICYCLE, 2: Label.CAR, 3: Label.MOTORCYCLE, 5: Label.BUS, 7: Label.TRUCK}
_COCO |= dict.fromkeys(range(14, 22), Label.ANIMAL)
_COLUMNS = 5 + np.array(list(_COCO))
_LABELS = np.array([LABELS.index(label) for label in _COCO.values()])
# A rider and a bicycle overlap and are both kept. A car and a truck in one place are one vehicle.
FAMILIES = np.array([{Label.PERSON: 0, Label.BICYCLE: 1, Label.MOTORCYCLE: 1}.get(it, 2) for it in LABELS])


class Detector:
    """One may serve many threads. Each call runs on its caller's thread alone."""

    def __init__(self, path: Path) -> None:
        import onnxruntime  # slow to import, and not needed without a model

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(_resizable(path), options, ["CPUExecutionProvider"])
            self._input = self._session.get_inputs()[0].name
            fits = self._run(np.zeros((32, 64, 3), np.uint8)).shape == (len(_grid(32, 64)), 85)
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        except Exception:  # ONNX Runtime's errors and protobuf's have no other base in common
            fits = False
        if not fits:
            raise InputError("The detector must be an ONNX file of a YOLOX model for COCO's 80 classes.")

    def detect(self, picture: Image, min_score: float = MIN_SCORE) -> Array:
        """An array of DETECTION, best first, for a BGR picture.

        The time goes with the picture's area. Objects are found best when 40 to 150 pixels long.
        """
        height, width = picture.shape[:2]
        padded = cv2.copyMakeBorder(
            picture,
            0,
            -height % STRIDES[-1],
            0,
            -width % STRIDES[-1],
            cv2.BORDER_CONSTANT,
            value=(PADDING,) * 3,
        )
        rows = self._run(padded)
        likely = np.flatnonzero(rows[:, 4] >= min_score)
        rows, cells = rows[likely], _grid(*padded.shape[:2])[likely]
        scores = rows[:, 4:5] * rows[:, _COLUMNS]
        found = np.empty(len(rows), DETECTION)
        found["x"], found["y"] = ((rows[:, :2] + cells[:, :2]) * cells[:, 2:] / (width, height)).T
        found["w"], found["h"] = (np.exp(rows[:, 2:4]) * cells[:, 2:] / (width, height)).T
        found["score"], found["label"] = scores.max(axis=1), _LABELS[scores.argmax(axis=1)]
        return distinct(found, min_score)

    def _run(self, picture: Array) -> Array:
        planes = np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32)
        return np.asarray(self._session.run(None, {self._input: planes})[0][0])


def distinct(found: Array, min_score: float = MIN_SCORE) -> Array:
    """Non-maximum suppression."""
    boxes = np.column_stack(
        [found["x"] - found["w"] / 2, found["y"] - found["h"] / 2, found["w"], found["h"]]
    )
    kept = cv2.dnn.NMSBoxesBatched(
        boxes.tolist(), found["score"].tolist(), FAMILIES[found["label"]].tolist(), min_score, MAX_OVERLAP
    )
    return found.take(np.asarray(kept, int))


@lru_cache(maxsize=256)
def _grid(height: int, width: int) -> Array:
    """The column, row and stride of the cell that each row of the output belongs to."""
    return np.array(
        [(x, y, step) for step in STRIDES for y in range(height // step) for x in range(width // step)],
        np.float32,
    )


def _resizable(path: Path) -> bytes:
    """Kept in the user's cache, since importing `onnx` takes longer than analysing a short file."""
    original = path.read_bytes()
    cached = user_cache_path("surveil", appauthor=False) / f"{hashlib.sha256(original).hexdigest()}.onnx"
    with suppress(OSError):
        return cached.read_bytes()
    model = _with_any_input_size(original)
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        draft = cached.with_suffix(f".{uuid4()}")
        draft.write_bytes(model)
        draft.replace(cached)
    return model


def _with_any_input_size(original: bytes) -> bytes:
    """The model is exported for one size, but it is fully convolutional."""
    import onnx

    model = onnx.load_model_from_string(original)
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_param = "cells"
    del model.graph.value_info[:]
    return bytes(model.SerializeToString())
