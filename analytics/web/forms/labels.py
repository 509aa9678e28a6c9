from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from analytics.tracks.labels import NAMES


class LabelsWidget(forms.CheckboxSelectMultiple):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return checkboxes(name, value)


class LabelsField(forms.MultipleChoiceField):
    """Cleans to the labels that are ticked. None at all means every label."""

    widget = LabelsWidget

    def __init__(self, label: str = "Only these objects", **options: Any) -> None:
        choices = [(it.value, name) for it, name in NAMES.items()]
        super().__init__(label=label, choices=choices, required=False, **options)


def checkboxes(name: str, ticked: Any = ()) -> SafeString:
    return render_to_string("labels.html", {"name": name, "labels": NAMES, "ticked": ticked or ()})
