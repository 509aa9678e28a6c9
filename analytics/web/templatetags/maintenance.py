from django import template

from analytics.media import disk

register = template.Library()


@register.simple_tag
def disk_is_full() -> bool:
    return not disk.has_room()


@register.filter
def decimal_bytes(size: float) -> str:
    """In powers of 1000, like the budget and the floor; Django's `filesizeformat` uses 1024."""
    for power, unit in ((12, "TB"), (9, "GB"), (6, "MB")):
        if size >= 10**power:
            return f"{size / 10**power:,.1f} {unit}"
    return f"{size / 1000:.0f} kB"
