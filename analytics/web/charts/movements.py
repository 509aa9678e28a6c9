"""The movement diagram of a traffic study, for an SVG that runs from -50 to 50 each way."""

from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.search import movements
from analytics.search.study import Study

COLOURS = ("#2fb5a3", "#e8833a", "#5b8def", "#c765d6", "#d9b33c", "#e5606b", "#69b95a", "#8b97a5")
RADIUS, LANE = 30, 6.0


def diagram(study: Study, table: Array) -> dict[str, Any]:
    """The arms lie as they do in the picture. Each movement has its own lane, with its count at its start."""
    angles = movements.bearings([arm.outline for arm in study.arms])
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    right = np.column_stack([outward[:, 1], -outward[:, 0]])  # of one who drives in
    counts, lanes = table[:-1, :-1], []
    turns = (angles[None] - angles[:, None]) % (2 * np.pi)
    step = LANE * min(3 / max(np.count_nonzero(counts, axis=1).max(), 1), 1)
    for origin, destination in np.argwhere(counts).tolist():
        turn = turns[origin, destination]
        lane_in = ((turns[origin] < turn) & (counts[origin] > 0)).sum()
        lane_out = ((turns[:, destination] < turn) & (counts[:, destination] > 0)).sum()
        start = RADIUS * outward[origin] + (3 + step * lane_in) * right[origin]
        end = RADIUS * outward[destination] - (3 + step * lane_out) * right[destination]
        bend = 0.4 * np.linalg.norm(end - start) + 6 * (origin == destination)
        width = 0.3 + 0.5 * step * counts[origin, destination] / counts.max()
        curve = start, start - bend * outward[origin], end - bend * outward[destination], end
        wing = (1 + width / 2) * right[destination]
        lanes.append(
            {
                "curve": "M{}C{} {} {}".format(*map(_pair, curve)),
                "head": " ".join(map(_pair, (end + wing, end - wing, end + 3 * outward[destination]))),
                "at": _pair(start + 4 * outward[origin]),
                "width": f"{width:.2f}",
                "colour": COLOURS[origin % len(COLOURS)],
                "count": counts[origin, destination],
            }
        )
    names = [
        {
            "name": arm.name,
            "at": _pair(43 * way),
            "turn": 0 if abs(way[0]) < 0.8 else 90 * int(np.sign(way[0])),
        }
        for arm, way in zip(study.arms, outward, strict=True)
    ]
    return {"lanes": lanes, "names": names}


def _pair(point: Array) -> str:
    return f"{point[0]:.1f},{point[1]:.1f}"
