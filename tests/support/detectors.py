"""Detectors for tests: the real one, a toy model in its format, and one that knows generated figures."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from analytics.simulation import Actor, Person
from analytics.vision.detection.detector import DETECTION, LABELS, STRIDES, Detector
from analytics.vision.records import Label

DATA = Path(__file__).parents[3] / "shared" / "data"
PAINTS = {"red": (210, 30, 30), "blue": (30, 60, 220), "yellow": (230, 220, 30), "purple": (150, 30, 200)}


def shared(path):
    if not (DATA / path).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{DATA / path} is missing")
    return DATA / path


def real_detector():
    return Detector(shared("models/yolox_nano.onnx"))


def toy_model(classes=80):
    """Exported for one size, like YOLOX. It finds a car of 16 pixels in each cell of 8 that starts red."""
    from onnx import TensorProto, helper, numpy_helper

    columns = 5 + classes
    weights, bias = np.zeros((columns, 3, 1, 1), np.float32), np.zeros(columns, np.float32)
    weights[4, :, 0, 0], bias[:4], bias[7] = (-1 / 255, 0, 1 / 255), (0.5, 0.5, np.log(2), np.log(2)), 0.9
    constants = {"w8": weights, "w16": 0 * weights, "w32": 0 * weights, "bias": bias}
    constants["shape"] = np.array([1, columns, -1])
    nodes = []
    for step in STRIDES:
        nodes.append(
            helper.make_node("Conv", ["images", f"w{step}", "bias"], [f"c{step}"], strides=[step] * 2)
        )
        nodes.append(helper.make_node("Reshape", [f"c{step}", "shape"], [f"r{step}"]))
    nodes.append(helper.make_node("Concat", [f"r{step}" for step in STRIDES], ["all"], axis=2))
    nodes.append(helper.make_node("Transpose", ["all"], ["output"], perm=[0, 2, 1]))
    graph = helper.make_graph(
        nodes,
        "toy",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 416, 416])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, [1, 3549, columns])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(
        graph, ir_version=8, opset_imports=[helper.make_opsetid("", 11)]
    ).SerializeToString()


def painted(paint, route):
    """Someone whom a PaintDetector can find."""
    return Actor(Person(*[PAINTS[paint]] * 3), route)


class PaintDetector:
    """Finds whatever has one of the PAINTS, and nothing else."""

    def __init__(self, label=Label.PERSON):
        self.label, self.pixels = label, 0

    def detect(self, picture, min_score=0.1):
        height, width = picture.shape[:2]
        self.pixels += height * width
        hsv, found = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV).astype(int), []
        for paint in PAINTS.values():
            hue = int(cv2.cvtColor(np.uint8([[paint]]), cv2.COLOR_RGB2HSV)[0, 0, 0])
            own = (abs((hsv[..., 0] - hue + 90) % 180 - 90) < 6) & (hsv[..., 1] > 180) & (hsv[..., 2] > 110)
            if own.sum() > 60:
                x, y, w, h = cv2.boundingRect(own.astype(np.uint8))
                box = (x + w / 2) / width, (y + 0.46 * h) / height, 1.1 * w / width, 1.08 * h / height
                found.append((*box, 0.8, LABELS.index(self.label)))
        return np.array(found, DETECTION)
