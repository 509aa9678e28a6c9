from typing import Any

from django import forms

from analytics.errors import InputError


def cleaned(field: forms.Field, value: str | None) -> Any:
    """One value from a request, for views that have no form to show again."""
    try:
        return field.clean(value)
    except forms.ValidationError as error:
        raise InputError(f"{field.label}: {error.messages[0]}") from None
