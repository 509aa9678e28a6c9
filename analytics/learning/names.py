"""Short names for the nodes of a tree: "Cars, left to right"."""

from collections import defaultdict

import numpy as np

from analytics.core.arrays import Array
from analytics.learning.paths import HEADING, LABELS, SIZE, SPEED, Steps, X, Y
from analytics.learning.tree import Tree
from analytics.vision.records import VEHICLES, Label

SIDES = ["right", "bottom right", "bottom", "bottom left", "left", "top left", "top", "top right"]
MIN_LABELLED, MIN_MAJORITY = 0.3, 0.7  # of a class's tracks, and of those, for a label to name it
# Words for the low and the high end of a trait, and the difference in it that a person would notice.
Trait = tuple[str, str, float]
ACTIVITY_TRAITS = {
    X: ("left", "right", 0.2),
    Y: ("upper", "lower", 0.2),
    SPEED: ("slow", "fast", 0.3),
    SIZE: ("small", "large", 0.15),
}
SHAPE_TRAITS = {
    0: ("broad", "narrow", 0.2),
    1: ("sparse", "full", 0.1),
    2: ("heavy left", "heavy right", 0.05),
}


def activity_names(tree: Tree, steps: Steps, classes: Array) -> Array:
    runs, headings = steps.runs, steps.states[:, HEADING]
    states = runs.sum(steps.states) / runs.lengths[:, None]
    reach = np.minimum(runs.lengths // 4, 3)
    starts, ends = headings[runs.first + reach], headings[runs.last - reach]
    travel = np.hypot(*runs.sum(headings).T)
    members = _members(tree, classes)
    parts = [
        (_subject(steps.labels[each]), _route(starts[each], ends[each], travel[each])) for each in members
    ]
    traits = np.array([np.median(states[each], axis=0) for each in members])
    return _made_unique(tree, [", ".join(filter(None, each)) for each in parts], traits, ACTIVITY_TRAITS)


def shape_names(tree: Tree, pictures: Array, classes: Array, labels: Array) -> Array:
    """`pictures` are each node's mean silhouette."""
    widths, heights = (_extent(pictures.sum(axis=axis)) for axis in (1, 2))
    slimness, fill = np.log(heights / widths), pictures.sum(axis=(1, 2)) / (widths * heights)
    nodes = zip(_members(tree, classes), slimness, fill, strict=True)
    names = [_subject(labels[members]) or _outline(*rest) for members, *rest in nodes]
    lean = pictures.sum(axis=1) @ np.linspace(-1, 1, pictures.shape[2]) / pictures.sum(axis=(1, 2)).clip(1e-9)
    return _made_unique(tree, names, np.stack([slimness, fill, lean], axis=1), SHAPE_TRAITS)


def _members(tree: Tree, classes: Array) -> list[Array]:
    return [np.flatnonzero(under[classes]) if under[classes].any() else np.array([0]) for under in tree.cover]


def _subject(labels: Array) -> str:
    counts = dict(zip(LABELS[1:], np.bincount(labels, minlength=len(LABELS))[1:], strict=True))
    known, commonest = sum(counts.values()), max(counts, key=counts.__getitem__)
    if known < MIN_LABELLED * len(labels):
        return ""
    if counts[commonest] >= MIN_MAJORITY * known:
        return Label(commonest).plural
    return "vehicles" if sum(counts[label] for label in VEHICLES) >= MIN_MAJORITY * known else ""


def _route(starts: Array, ends: Array, travel: Array) -> str:
    if np.median(travel) < 1.5:
        return "on the spot"
    start, end = starts.mean(axis=0), ends.mean(axis=0)
    # Corners are named only for straight routes, and only at their end, which keeps names short.
    if start @ end > 0.7 and " " in (corner := _side(start + end, SIDES)):
        return f"to {corner}"
    source, goal = _side(-start, SIDES[::2]), _side(end, SIDES[::2])
    if source and goal:
        return f"{source} and back" if source == goal else f"{source} to {goal}"
    return f"from the {source}" if source else f"to the {goal}" if goal else "all directions"


def _side(heading: Array, sides: list[str]) -> str:
    if np.hypot(*heading) < 0.6:
        return ""
    return sides[round(float(np.arctan2(heading[1], heading[0])) / (2 * np.pi) * len(sides)) % len(sides)]


def _extent(profiles: Array) -> Array:
    """The width of a solid bar that is as spread out as each profile."""
    places, weights = np.arange(profiles.shape[1]), profiles + 1e-9
    variances = [np.cov(places, aweights=each, ddof=0) for each in weights]
    return np.asarray(np.sqrt(12 * np.array(variances) + 1))


def _outline(slimness: float, fill: float) -> str:
    if fill < 0.45:
        return "ragged"
    return "upright" if slimness > np.log(1.8) else "wide" if slimness < -np.log(1.4) else "squarish"


def _made_unique(tree: Tree, names: list[str], traits: Array, words: dict[int, Trait]) -> Array:
    namesakes = defaultdict(list)
    for leaf in tree.leaves.tolist():
        namesakes[names[leaf]].append(leaf)
    for leaves in filter(lambda leaves: len(leaves) > 1, namesakes.values()):
        for word, side, others in _split(leaves, traits, words):
            suffixes = {leaf: f" {number}" * (len(side) > 1) for number, leaf in enumerate(side, 1)}
            if len(side) == 2:
                suffixes = {leaf: f", {second}" for second, (leaf,), _ in _split(side, traits, others)}
            for leaf, suffix in suffixes.items():
                names[leaf] += f" ({word}{suffix})"
    return np.array([name.capitalize() for name in (["everything", *names[1:]] if len(names) > 1 else names)])


def _split(
    leaves: list[int], traits: Array, words: dict[int, Trait]
) -> list[tuple[str, list[int], dict[int, Trait]]]:
    """At the most noticeable gap in any trait: each side's word, its leaves, and the unused traits."""
    gaps = {column: np.diff(np.sort(traits[leaves, column])) / words[column][2] for column in words}
    column = max(gaps, key=lambda each: gaps[each].max())
    order, cut = sorted(leaves, key=lambda leaf: traits[leaf, column]), gaps[column].argmax() + 1
    others = {each: trait for each, trait in words.items() if each != column}
    return [(words[column][0], order[:cut], others), (words[column][1], order[cut:], others)]
