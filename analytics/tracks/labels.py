"""Choosing labels, as zones, notification rules and queries all do, and putting colours into words."""

from collections.abc import Collection
from typing import Any

from ninja import Field, Schema

from analytics.vision.records import Label

NAMES = {label: "Unknown" if label is Label.UNKNOWN else label.plural.capitalize() for label in Label}
EXACT = "A filter for people includes `unknown`, unless this is true."


def chosen(labels: Collection[str], exact: bool) -> tuple[Label, ...]:
    """None at all means every label. The detector misses people, so asking for them implies unknown."""
    implied = [Label.UNKNOWN] if Label.PERSON in labels and not exact else []
    return tuple(label for label in Label if label in (*labels, *implied))


def in_words(colours: str, label: str) -> str:
    """Such as "red top, black legs", or "red and white"."""
    names = colours.split()
    if label == Label.PERSON and len(names) == 2:
        return "{} top, {} legs".format(*names)
    return " and ".join(dict.fromkeys(names))


class LabelChoice(Schema):
    labels: list[Label] = Field([], description="None at all means every label.")
    exact: bool = Field(False, description=EXACT)

    @property
    def chosen(self) -> tuple[Label, ...]:
        return chosen(self.labels, self.exact)


class LabelsOut(LabelChoice):
    """For a row with `labels`. Sending it back as it is changes nothing."""

    @staticmethod
    def resolve_exact(row: Any) -> bool:
        return Label.PERSON in row.labels and Label.UNKNOWN not in row.labels
