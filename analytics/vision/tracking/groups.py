"""People who walk side by side with no gap between them, counted by the breadth of their shoulders."""

from typing import NamedTuple

import numpy as np

from analytics.core.arrays import Array
from analytics.vision.tracking.hypotheses import TEMPLATE_COLUMNS, Hypothesis
from analytics.vision.tracking.parameters import Parameters
from analytics.vision.tracking.sizes import Sizes, measures


class Division(NamedTuple):
    """A member of what was followed as one object."""

    group: int  # serials
    member: int
    offset: float  # from the group's centre; this and width are shares of the group's width
    width: float


def headcounts(objects: Array, sizes: Sizes, p: Parameters) -> Array:
    """A pram, a case, a bicycle or a shadow adds to a person low down. Only a companion adds above."""
    width, height, area, upper = (sizes.relative(measures(objects)) / sizes.usual[0]).T
    breadth = (area + upper) / 2 / height  # a tall person is larger all over
    tall = (height > p.group_height[0]) & (height < p.group_height[1])
    broad = (width > p.group_width) & (width < p.max_abreast) & (upper > p.group_upper_area)
    count = 1 + np.searchsorted(p.group_breadths, breadth)
    return np.where(tall & broad & (breadth < p.max_abreast + 1), count, 1)


def narrow(member: Hypothesis, division: Division, count: int) -> None:
    """Make a copy of a group into one of its members."""
    centres = 0.5 + division.offset + division.width * np.linspace(-0.45, 0.45, TEMPLATE_COLUMNS)
    member["template"] = member["template"][
        :, (centres * TEMPLATE_COLUMNS).astype(int).clip(0, TEMPLATE_COLUMNS - 1)
    ]
    for name in ("x", "last_x", "rest_x"):
        member[name] += division.offset * member["w"]
    member["w"] *= division.width
    member["area"] /= count
    member["serial"], member["group"], member["abreast"] = division.member, division.group, 0
