"""Where simplified paths meet lines and regions, and what they add up to on a grid.

Each kernel takes a batch's corners and ends, and the rows of the tracks to look at.
"""

import math

import numpy as np

from analytics.core.arrays import Array
from analytics.core.kernels import kernel, rule
from analytics.tracks.simplified import STEPS, STILL

# One crossing, or one stay in a region. `t` counts from the track's start; `way` is 1 forward, -1 back.
HIT = np.dtype([("row", "i8"), ("t", "f8"), ("stay", "f8"), ("way", "i8")])
HEADINGS = 8


@rule
def _at(corners: Array, n: int) -> tuple[float, float, float]:
    return float(corners[n]["t"]), (corners[n]["x"] + 0.5) / STEPS, (corners[n]["y"] + 0.5) / STEPS


@rule
def _note(hits: Array, count: int, row: int, t: float, stay: float, way: int) -> int:
    """Hits past the end of the array are only counted, so that the caller can come again with more room."""
    if count < len(hits):
        hit = hits[count]
        hit["row"], hit["t"], hit["stay"], hit["way"] = row, t, stay, way
    return count + 1


@kernel
def crossings(corners: Array, ends: Array, rows: Array, margins: Array, line: Array, hits: Array) -> int:
    """Crossings to and fro cancel until the track is a margin clear of the line, so trembling counts once."""
    ax, ay, ux, uy = line[0, 0], line[0, 1], line[1, 0] - line[0, 0], line[1, 1] - line[0, 1]
    length, count = math.hypot(ux, uy), 0
    ux, uy = ux / length, uy / length
    for row in rows:
        t0, x0, y0 = _at(corners, ends[row])
        side0, net, when, left = (x0 - ax) * uy - (y0 - ay) * ux, 0, 0.0, False
        for n in range(ends[row] + 1, ends[row + 1]):
            t1, x1, y1 = _at(corners, n)
            side1 = (x1 - ax) * uy - (y1 - ay) * ux
            if (side0 > 0) != (side1 > 0):
                share = side0 / (side0 - side1)
                along = (x0 + share * (x1 - x0) - ax) * ux + (y0 + share * (y1 - y0) - ay) * uy
                if 0 <= along <= length:
                    net, when = net + (1 if side1 > 0 else -1), t0 + share * (t1 - t0)
            left = left or max(abs(side0), abs(side1)) > margins[row]
            if net and left and (abs(side1) > margins[row] or n == ends[row + 1] - 1):
                count, net = _note(hits, count, row, when, 0.0, 1 if net > 0 else -1), 0
            t0, x0, y0, side0 = t1, x1, y1, side1
    return count


@rule
def _inside(region: Array, x: float, y: float) -> bool:
    inside = False
    for n in range(len(region)):
        ax, ay, bx, by = region[n - 1, 0], region[n - 1, 1], region[n, 0], region[n, 1]
        if (ay > y) != (by > y) and x < ax + (y - ay) / (by - ay) * (bx - ax):
            inside = not inside
    return inside


@rule
def _near(region: Array, x: float, y: float, margin: float) -> bool:
    for n in range(len(region)):
        px, py = x - region[n - 1, 0], y - region[n - 1, 1]
        ux, uy = region[n, 0] - region[n - 1, 0], region[n, 1] - region[n - 1, 1]
        share = min(max((px * ux + py * uy) / (ux * ux + uy * uy + 1e-18), 0.0), 1.0)
        if (px - share * ux) ** 2 + (py - share * uy) ** 2 < margin * margin:
            return True
    return False


@rule
def _next_edge(region: Array, x: float, y: float, dx: float, dy: float, after: float) -> float:
    """The share of a step at which it next meets the region's outline; 1 if it does not."""
    nearest = 1.0
    for n in range(len(region)):
        px, py = region[n - 1, 0] - x, region[n - 1, 1] - y
        qx, qy = region[n, 0] - x, region[n, 1] - y
        if (px * dy - py * dx > 0) != (qx * dy - qy * dx > 0):
            share = (px * qy - py * qx) / (dx * (qy - py) - dy * (qx - px))
            if after < share < nearest:
                nearest = share
    return nearest


@kernel
def stays(corners: Array, ends: Array, rows: Array, margins: Array, region: Array, hits: Array) -> int:
    """A stay ends only once the track is a margin clear of the region, so hovering on its edge is one."""
    left, top, right, bottom = 1.0, 1.0, 0.0, 0.0
    for n in range(len(region)):
        left, right = min(left, region[n, 0]), max(right, region[n, 0])
        top, bottom = min(top, region[n, 1]), max(bottom, region[n, 1])
    count = 0
    for row in rows:
        t0, x0, y0 = _at(corners, ends[row])
        came, went = -1.0, 0.0
        for n in range(ends[row], ends[row + 1]):
            t1, x1, y1 = _at(corners, n)
            apart = max(x0, x1) < left or min(x0, x1) > right or max(y0, y1) < top or min(y0, y1) > bottom
            share, inside = 1.0 if apart else 0.0, False
            while share < 1:
                edge = _next_edge(region, x0, y0, x1 - x0, y1 - y0, share)
                middle = (share + edge) / 2
                x, y = x0 + middle * (x1 - x0), y0 + middle * (y1 - y0)
                inside = _inside(region, x, y)
                if inside:
                    came, went = t0 + share * (t1 - t0) if came < 0 else came, t0 + edge * (t1 - t0)
                elif came >= 0 and edge < 1 and not _near(region, x, y, margins[row]):
                    count, came = _note(hits, count, row, came, went - came, 0), -1.0
                share = edge
            last = n == ends[row + 1] - 1
            if came >= 0 and (last or not (inside or _near(region, x1, y1, margins[row]))):
                count, came = _note(hits, count, row, came, went - came, 0), -1.0
            t0, x0, y0 = t1, x1, y1
    return count


@kernel
def travel(corners: Array, ends: Array, hits: Array, out: Array) -> None:
    """Fill `out`, of (len(hits), 2), with the move from each hit's start to its end."""
    for index in range(len(hits)):
        row, t = hits[index]["row"], hits[index]["t"]
        x0, y0 = _position(corners, ends[row], ends[row + 1], t)
        x1, y1 = _position(corners, ends[row], ends[row + 1], t + hits[index]["stay"])
        out[index, 0], out[index, 1] = x1 - x0, y1 - y0


@rule
def _position(corners: Array, first: int, end: int, t: float) -> tuple[float, float]:
    n = first
    while n < end - 1 and corners[n]["t"] < t:
        n += 1
    t0, x0, y0 = _at(corners, max(n - 1, first))
    t1, x1, y1 = _at(corners, n)
    share = (t - t0) / (t1 - t0) if t1 > t0 else 0.0
    return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


@kernel
def spread(corners: Array, ends: Array, rows: Array, windows: Array, heat: Array, flow: Array) -> None:
    """Add the part of each track within its window of time to the grids.

    `heat` is (2, rows, columns): tracks that passed, and seconds stood. `flow` is (rows, columns, HEADINGS),
    half as fine: tracks that passed each way. Headings stay apart, or a two-way path would cancel itself.
    """
    _, height, width = heat.shape
    visitor = np.full((height, width), -1, np.int64)
    for row in rows:
        for n in range(ends[row] + 1, ends[row + 1]):
            t0, x0, y0 = _at(corners, n - 1)
            t1, x1, y1 = _at(corners, n)
            since, until = max(t0, windows[row, 0]), min(t1, windows[row, 1])
            if until <= since:
                continue
            dx, dy = (x1 - x0) * width, (y1 - y0) * height
            still = (x1 - x0) ** 2 + (y1 - y0) ** 2 <= (STILL * (t1 - t0)) ** 2
            heading = round(math.atan2(dy, dx) / math.tau * HEADINGS) % HEADINGS
            steps = int(max(abs(dx), abs(dy))) + 1
            first, stride = (since - t0) / (t1 - t0), (until - since) / (t1 - t0) / steps
            for step in range(steps):
                share = first + (step + 0.5) * stride
                column, line = int(x0 * width + share * dx), int(y0 * height + share * dy)
                if still:
                    heat[1, line, column] += (until - since) / steps
                if visitor[line, column] != row:
                    visitor[line, column] = row
                    heat[0, line, column] += 1
                    flow[line // 2, column // 2, heading] += not still


@kernel
def resample(corners: Array, ends: Array, rows: Array, out: Array) -> None:
    """Fill `out`, of (len(rows), n, 2), with points evenly spaced along each path."""
    for index, row in enumerate(rows):
        total = 0.0
        for n in range(ends[row] + 1, ends[row + 1]):
            total += _length(corners, n)
        n, behind = ends[row], 0.0
        for point in range(out.shape[1]):
            goal = total * point / (out.shape[1] - 1)
            while n < ends[row + 1] - 1 and behind < goal:
                n += 1
                behind += _length(corners, n)
            _, x0, y0 = _at(corners, max(n - 1, ends[row]))
            _, x1, y1 = _at(corners, n)
            back = (behind - goal) / _length(corners, n) if behind > goal else 0.0
            out[index, point, 0], out[index, point, 1] = x1 - back * (x1 - x0), y1 - back * (y1 - y0)


@rule
def _length(corners: Array, n: int) -> float:
    _, x0, y0 = _at(corners, n - 1)
    _, x1, y1 = _at(corners, n)
    return math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
