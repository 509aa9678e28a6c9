"""Readable names for the nodes of a tree: "left to right, fast, large"."""

from collections import defaultdict

import numpy as np

from analytics.core.arrays import Array
from analytics.learning.paths import HEADING, SIZE, SPEED, Steps, X, Y
from analytics.learning.tree import Tree

SIDES = ["right", "bottom right", "bottom", "bottom left", "left", "top left", "top", "top right"]
# Words for the low and the high end of a trait, and the difference in it that a person would notice.
Trait = tuple[str, str, float]
PLAIN = {SPEED: ("slow", "fast", np.log(1.5)), SIZE: ("small", "large", np.log(1.3))}
COMPARED = {
    X: ("further left", "further right", 0.2),
    Y: ("higher up", "lower down", 0.2),
    SPEED: ("slower", "faster", 0.3),
    SIZE: ("smaller", "larger", 0.15),
}
COMPARED_SHAPES = {
    0: ("broader", "narrower", 0.2),
    1: ("sparser", "fuller", 0.1),
    2: ("heavier on the left", "heavier on the right", 0.05),
}


def activity_names(tree: Tree, steps: Steps, classes: Array) -> Array:
    runs, headings = steps.runs, steps.states[:, HEADING]
    states = runs.sum(steps.states) / runs.lengths[:, None]
    reach = np.minimum(runs.lengths // 4, 3)
    starts, ends = headings[runs.first + reach], headings[runs.last - reach]
    travel = np.hypot(*runs.sum(headings).T)
    members = [np.flatnonzero(under[classes]) if under[classes].any() else [0] for under in tree.cover]
    traits = np.array([np.median(states[each], axis=0) for each in members])
    middle = np.quantile(traits[tree.leaves], [0.15, 0.85], axis=0).mean(axis=0)
    names = [
        ", ".join([_route(starts[each], ends[each], travel[each]), *_adjectives(states[each] - middle)])
        for each in members
    ]
    return _told_apart(tree, names, traits, COMPARED)


def shape_names(tree: Tree, pictures: Array) -> Array:
    """From each node's mean silhouette."""
    widths, heights = (_extent(pictures.sum(axis=axis)) for axis in (1, 2))
    slimness, fill = np.log(heights / widths), pictures.sum(axis=(1, 2)) / (widths * heights)
    names = [_outline(*each) for each in zip(slimness, fill, strict=True)]
    lean = pictures.sum(axis=1) @ np.linspace(-1, 1, pictures.shape[2]) / pictures.sum(axis=(1, 2)).clip(1e-9)
    return _told_apart(tree, names, np.stack([slimness, fill, lean], axis=1), COMPARED_SHAPES)


def _route(starts: Array, ends: Array, travel: Array) -> str:
    if np.median(travel) < 1.5:
        return "on the spot"
    start, end = starts.mean(axis=0), ends.mean(axis=0)
    source, goal = _side(-start), _side(end)
    if source and goal:
        return f"from the {source} and back" if source == goal else f"{source} to {goal}"
    return f"from the {source}" if source else f"to the {goal}" if goal else "all directions"


def _side(heading: Array) -> str:
    if np.hypot(*heading) < 0.6:
        return ""
    return SIDES[round(float(np.arctan2(heading[1], heading[0])) / (np.pi / 4)) % 8]


def _adjectives(offsets: Array) -> list[str]:
    """Those that hold for most of the paths."""
    lower, upper = np.quantile(offsets, [0.25, 0.75], axis=0)
    return [
        high if lower[column] > notice else low
        for column, (low, high, notice) in PLAIN.items()
        if lower[column] > notice or upper[column] < -notice
    ]


def _extent(profiles: Array) -> Array:
    """The width of a solid bar that is as spread out as each profile."""
    places, weights = np.arange(profiles.shape[1]), profiles + 1e-9
    variances = [np.cov(places, aweights=each, ddof=0) for each in weights]
    return np.asarray(np.sqrt(12 * np.array(variances) + 1))


def _outline(slimness: float, fill: float) -> str:
    if fill < 0.45:
        return "ragged"
    if slimness > np.log(1.8):
        return "upright, like a person"
    return "wide, like a vehicle" if slimness < -np.log(1.4) else "squarish"


def _told_apart(tree: Tree, names: list[str], traits: Array, words: dict[int, Trait]) -> Array:
    namesakes = defaultdict(list)
    for leaf in tree.leaves.tolist():
        namesakes[names[leaf]].append(leaf)
    for leaves in namesakes.values():
        for leaf, marks in _distinctions(leaves, traits, words).items():
            names[leaf] += f" ({', '.join(marks)})" if marks else ""
    return np.array(["everything", *names[1:]] if len(names) > 1 else names)


def _distinctions(
    leaves: list[int], traits: Array, words: dict[int, Trait], room: int = 2
) -> dict[int, list[str]]:
    """Parts namesakes at the most noticeable gap in any trait, then each side again, then by number."""
    if len(leaves) == 1:
        return {leaves[0]: []}
    if not room:
        return {leaf: [f"no. {number}"] for number, leaf in enumerate(leaves, 1)}
    gaps = {
        column: np.diff(np.sort(traits[leaves, column])) / notice for column, (_, _, notice) in words.items()
    }
    column = max(gaps, key=lambda each: gaps[each].max())
    order, cut = sorted(leaves, key=lambda leaf: traits[leaf, column]), gaps[column].argmax() + 1
    others = {each: trait for each, trait in words.items() if each != column}
    return {
        leaf: [word, *marks]
        for word, side in zip(words[column][:2], (order[:cut], order[cut:]), strict=True)
        for leaf, marks in _distinctions(side, traits, others, room - 1).items()
    }
