from datetime import datetime
from urllib.parse import urlencode

from django import template
from django.http import QueryDict
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from analytics.core.arrays import Array
from analytics.ground.units import SpeedUnit
from analytics.models.site import Site
from analytics.search.matches import Match
from analytics.tracks import measures, periods
from analytics.tracks.labels import NAMES, in_words
from analytics.vision.records import Label

register = template.Library()


@register.simple_tag
def changed(query_string: str, **changes: str | None) -> str:
    """With these parameters replaced or, for None, removed."""
    query = QueryDict(query_string, mutable=True)
    for name, value in changes.items():
        query.setlist(name, [] if value is None else [value])
    return query.urlencode()


@register.simple_tag
def around(moment: datetime) -> str:
    """The query for the ten minutes about a moment."""
    middle = round(moment.timestamp())
    return urlencode(
        {"since": periods.utc(middle - 300).isoformat(), "until": periods.utc(middle + 300).isoformat()}
    )


@register.filter
def speed(kmh: float, unit: SpeedUnit) -> str:
    return unit.show(kmh)


@register.inclusion_tag("search/measures.html")
def measure_rows(match: Match) -> dict[str, object]:
    return {
        "kmh": match.speed_kmh,
        "unit": Site.get().unit,
        "metres": measures.metres(match.track),
        "speed": measures.in_words(match.measures["speed"], measures.SPEED_WORDS),
        "size": measures.in_words(match.measures["size"], measures.SIZE_WORDS),
    }


@register.filter
def label_name(label: Label) -> str:
    return NAMES[label]


register.filter(in_words)


@register.filter
def svg_path(path: Array) -> str:
    return "M" + "L".join(f"{x:.3f} {y:.3f}" for _, x, y in path[:: len(path) // 200 + 1].tolist())


@register.filter
def svg_end(path: Array) -> str:
    """A line of no length, which its round ends turn into a dot."""
    return svg_path(path[[-1, -1]])


@register.filter
def wall_clock(text: str) -> str:
    """A time from an address, for a datetime-local input, which takes no offset."""
    try:
        moment = parse_datetime(text)
        return timezone.make_naive(moment).isoformat() if moment and moment.tzinfo else text
    except (ValueError, OverflowError):
        return ""
