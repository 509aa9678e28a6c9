"""Form fields that several forms share."""

from zoneinfo import available_timezones

from django import forms
from django.http import HttpRequest
from ninja import Field, Schema

from analytics.models.cameras import Camera
from analytics.web.forms.validation import parse


class _Position(Schema):
    t: float = Field(0, allow_inf_nan=False)


def second_asked_for(request: HttpRequest) -> float:
    return max(parse(_Position, request.GET).t, 0)


def time_zone_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label="The site's time zone",
        help_text="Times are shown in it, and times in file names are read in it.",
        choices=lambda: [
            (name, name.replace("_", " "))
            for name in sorted(available_timezones() - {"localtime", "Factory"})
        ],
        initial="UTC",
    )


def cameras_field(label: str) -> forms.ModelMultipleChoiceField[Camera]:
    cameras = Camera.objects.only("name")
    return forms.ModelMultipleChoiceField(
        cameras, label=label, required=False, widget=forms.CheckboxSelectMultiple
    )
