"""Form fields that several forms share."""

from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.http import HttpRequest
from ninja import Schema
from pydantic import FiniteFloat

from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.web.forms.validation import parse


def cleaned(field: forms.Field, value: str | None) -> Any:
    """One value from a request, for views that have no form to show again."""
    try:
        return field.clean(value)
    except forms.ValidationError as error:
        raise InputError(f"{field.label}: {error.messages[0]}") from None


class _Second(Schema):
    t: FiniteFloat = 0


def second_asked_for(request: HttpRequest) -> float:
    return max(parse(_Second, request.GET).t, 0)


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
