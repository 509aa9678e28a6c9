"""Each input is declared once, and both its page and its API call are checked against that declaration.

Parameters are declared as a schema, which pages `parse`. Where a page shows a whole Django form, the form is
the declaration, and the API has it `filled`. Either way, bad input ends as an `InputError`.
"""

import logging
from collections.abc import Mapping
from typing import Any, TypeVar, get_origin

from django import forms
from django.db import IntegrityError
from django.http import QueryDict
from pydantic import BaseModel, ValidationError

from analytics.core.errors import Conflict, InputError

log = logging.getLogger(__name__)

S = TypeVar("S", bound=BaseModel)
F = TypeVar("F", bound=forms.BaseForm)


def parse(schema: type[S], data: QueryDict, **overrides: object) -> S:
    """A field that was left blank counts as not given."""
    given = {
        name: list(filter(None, data.getlist(name)))
        if get_origin(field.annotation) is list
        else data.get(name)
        for name, field in schema.model_fields.items()
    }
    try:
        return schema.model_validate({name: value for name, value in given.items() if value} | overrides)
    except ValidationError as error:
        raise _refusal(schema, error) from None


def parse_json(schema: type[S], body: bytes) -> S:
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        raise _refusal(schema, error) from None


def _refusal(schema: type[BaseModel], error: ValidationError) -> InputError:
    first = error.errors()[0]
    name = str(first["loc"][0]) if first["loc"] else "request"
    field = schema.model_fields.get(name)
    return InputError(f"{(field and field.title) or name.replace('_', ' ').capitalize()}: {first['msg']}.")


def filled(form: type[F], changes: Mapping[str, Any], **options: Any) -> F:
    """The form as if it had been submitted with only these changes."""
    data = {field.name: field.value() for field in form(**options)}
    if changes.get("cameras") is not None:
        data["all_cameras"] = False  # whoever names cameras does not mean all of them
    sent = form(data=data | dict(changes), **options)
    for name, problems in sent.errors.items():
        raise InputError(f"{name}: {problems[0]}" if name in sent.fields else str(problems[0]))
    return sent


def conflict(error: IntegrityError) -> Conflict:
    """Two requests passed their checks at the same moment, and the database refused the second."""
    log.warning("A request broke a database constraint", exc_info=error)
    return Conflict("This was changed or added elsewhere at the same moment. Look again before you retry.")
