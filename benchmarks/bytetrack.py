"""The detector-only peer: python benchmarks/bytetrack.py MODEL VIDEO

YOLOX on one thread, 416 pixels wide with no more padding than it needs, at 10 frames a second, into
ByteTrack. It runs in an environment of its own, with `trackers`, `onnx`, `onnxruntime` and `av`.
"""

import sys

import av
import cv2
import numpy as np
import onnx
import onnxruntime
import supervision
from trackers import ByteTrackTracker

WIDTH, RATE, MIN_SCORE = 416, 10, 0.1


def open_model(path: str) -> onnxruntime.InferenceSession:
    model, options = onnx.load(path), onnxruntime.SessionOptions()
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_param = "cells"
    del model.graph.value_info[:]
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def detections(rows: np.ndarray, grid: np.ndarray) -> supervision.Detections:
    likely = rows[:, 4] > MIN_SCORE
    rows, cells = rows[likely], grid[likely]
    scores = rows[:, 4] * rows[:, 5:13].max(axis=1)  # people and vehicles
    sizes = np.exp(rows[:, 2:4]) * cells[:, 2:]
    corners = (rows[:, :2] + cells[:, :2]) * cells[:, 2:] - sizes / 2
    kept = np.array(cv2.dnn.NMSBoxes(np.hstack([corners, sizes]), scores, MIN_SCORE, 0.5), int)
    return supervision.Detections(np.hstack([corners, corners + sizes])[kept], confidence=scores[kept])


def main(model: str, video: str) -> None:
    cv2.setNumThreads(1)
    session, due, ids = open_model(model), 0.0, set()
    tracker = ByteTrackTracker(frame_rate=RATE, track_activation_threshold=0.4, high_conf_det_threshold=0.4)
    with av.open(video) as container:
        stream, scaler = container.streams.video[0], av.video.reformatter.VideoReformatter()
        stream.thread_count, height = 1, round(WIDTH * stream.height / stream.width)
        planes = np.full((1, 3, height + -height % 32, WIDTH), 114, np.float32)
        rows, columns = planes.shape[2:]
        grid = np.array(
            [
                (x, y, step)
                for step in (8, 16, 32)
                for y in range(rows // step)
                for x in range(columns // step)
            ]
        )
        for frame in container.decode(stream):
            if frame.time < due - 0.25 / RATE:
                continue
            due += 1 / RATE
            picture = scaler.reformat(frame, WIDTH, height, "bgr24", threads=1).to_ndarray()
            planes[0, :, :height] = picture.transpose(2, 0, 1)
            found = detections(session.run(None, {session.get_inputs()[0].name: planes})[0][0], grid)
            ids.update(tracker.update(found).tracker_id.tolist())
    print(len(ids - {-1}), "tracks")


if __name__ == "__main__":
    main(*sys.argv[1:])
