"""Forms hold the rules for what admins enter, so that a page and its API call accept the same."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django import forms

from analytics.errors import InputError
from analytics.models.cameras import Camera

F = TypeVar("F", bound=forms.BaseForm)


def filled(form: type[F], changes: Mapping[str, Any], **options: Any) -> F:
    """The form as if it had been sent with only these changes; `InputError` if they will not do."""
    data = {field.name: field.value() for field in form(**options)}
    if changes.get("cameras") is not None:
        data["all_cameras"] = False  # whoever names cameras does not mean all of them
    sent = form(data=data | dict(changes), **options)
    for name, problems in sent.errors.items():
        raise InputError(f"{name}: {problems[0]}" if name in sent.fields else str(problems[0]))
    return sent


def cameras_field(label: str) -> forms.ModelMultipleChoiceField[Camera]:
    cameras = Camera.objects.only("name")
    return forms.ModelMultipleChoiceField(
        cameras, label=label, required=False, widget=forms.CheckboxSelectMultiple
    )
