"""Checks on what users type, wherever they type it."""

from datetime import date
from typing import TypeVar

from analytics.core.errors import InputError

D = TypeVar("D", bound=date)

LONGEST_NAME = 100
EARLIEST_YEAR, LATEST_YEAR = 1971, 2200


def name(text: str, of: str) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= LONGEST_NAME or not text.isprintable():
        raise InputError(f"A {of}'s name must have 1 to {LONGEST_NAME} printable characters.")
    return text


def moment(when: D) -> D:
    if not EARLIEST_YEAR <= when.year <= LATEST_YEAR:
        raise InputError(f"The year must be from {EARLIEST_YEAR} to {LATEST_YEAR}, not {when.year}.")
    return when
