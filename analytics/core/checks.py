"""Checks and types for input, shared by the pages and the API."""

from datetime import date, datetime
from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field

from analytics.core.errors import InputError

D = TypeVar("D", bound=date)

MAX_NAME = 100
MIN_YEAR, MAX_YEAR = 1971, 2200


def name(text: str, of: str) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= MAX_NAME or not text.isprintable():
        raise InputError(f"A {of}'s name must have 1 to {MAX_NAME} printable characters.")
    return text


def moment(when: D) -> D:
    if not MIN_YEAR <= when.year <= MAX_YEAR:
        raise InputError(f"The year must be from {MIN_YEAR} to {MAX_YEAR}, not {when.year}.")
    return when


Id = Annotated[int, Field(ge=0, lt=2**63)]
Moment = Annotated[datetime, AfterValidator(moment)]  # naive unless it was given with an offset
Day = Annotated[date, AfterValidator(moment)]
