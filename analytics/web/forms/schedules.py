from typing import Annotated, Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from pydantic import Field, TypeAdapter, ValidationError

from analytics.core.schedules import DAY_MINUTES, Schedule

MAX_PERIODS = 70

Period = tuple[
    Annotated[int, Field(ge=0, le=6)],
    Annotated[int, Field(ge=0, lt=DAY_MINUTES)],
    Annotated[int, Field(ge=0, le=DAY_MINUTES)],
]
Periods = Annotated[
    list[Period],
    Field(
        max_length=MAX_PERIODS,
        description="[weekday from Monday as 0, first minute, end minute] on the site's clock. "
        "A period that ends at or before its start runs past midnight. None at all means always.",
    ),
]
_periods = TypeAdapter[list[Period]](Periods)


class ScheduleWidget(forms.Widget):
    use_fieldset = True

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return render_to_string("zones/schedule.html", {"name": name, "value": value})


class ScheduleField(forms.Field):
    """Cleans to a `Schedule`, which is empty for always."""

    widget = ScheduleWidget

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> str:
        return value if isinstance(value, str) else _periods.dump_json(list(map(tuple, value or ()))).decode()

    def to_python(self, value: Any) -> Schedule:
        try:
            return tuple(_periods.validate_json(value or "[]"))
        except ValidationError as error:
            raise forms.ValidationError(
                f"This is not a weekly schedule: {error.errors()[0]['msg']}."
            ) from None
