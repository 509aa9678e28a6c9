"""The groups into which counts are split: learned classes, or labels."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from analytics.models.trees import TrackClass
from analytics.tracks.batches import LABELS
from analytics.tracks.labels import NAMES
from analytics.vision.records import Label

Split = Literal["activity", "shape", "label"]

_GREY_BLUE = "#6f8fd0"
_COLORS = {
    Label.PERSON: "#e8833a",
    Label.BICYCLE: "#69b95a",
    Label.MOTORCYCLE: "#d9b33c",
    Label.CAR: "#2fb5a3",
    Label.TRUCK: "#c765d6",
    Label.BUS: "#e5606b",
    Label.ANIMAL: "#a9805b",
}


@dataclass(frozen=True)
class Group:
    name: str
    color: str
    class_id: int | None = None
    label: Label | None = None

    @property
    def key(self) -> int | str:
        return self.label or self.class_id or 0


def of(cameras: Collection[int], by: Split) -> dict[int, Group]:
    """By the code that tracks' summaries hold in that column."""
    if by == "label":
        return {n: Group(NAMES[it], _COLORS.get(it, _GREY_BLUE), label=it) for n, it in enumerate(LABELS)}
    rows = TrackClass.objects.filter(camera__in=cameras).values_list("id", "name", "color")
    return {0: Group("Not classified", _GREY_BLUE)} | {pk: Group(name, color, pk) for pk, name, color in rows}
