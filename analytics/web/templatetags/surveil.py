"""Template helpers that every page has without loading them."""

from django import template
from django.http import HttpRequest
from django.utils.html import format_html

from analytics.models.cameras import Camera
from analytics.web import navigation
from analytics.web.forms import labels

register = template.Library()
register.simple_tag(labels.checkboxes, name="label_checkboxes")


@register.filter
def duration(seconds: float | None) -> str:
    minutes, rest = divmod(round(seconds or 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


@register.filter
def percent(share: float | None) -> str:
    return f"{share or 0:.0%}"


@register.simple_tag
def icon(name: str) -> str:
    """One of the symbols in static/icons.svg."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="/static/icons.svg#{}"/></svg>', name)


@register.inclusion_tag("links.html")
def links(request: HttpRequest) -> dict[str, object]:
    return {"links": navigation.top_bar(request)}


@register.inclusion_tag("cameras/tabs.html")
def camera_tabs(request: HttpRequest, camera: Camera) -> dict[str, object]:
    tabs, pages = navigation.tabs(request, camera.id)
    return {"tabs": tabs, "pages": pages}
