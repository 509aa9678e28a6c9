"""What an admin of a new site has yet to do."""

from dataclasses import dataclass

from django.urls import reverse

from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.demo import OF_DEMO, REAL_CAMERAS
from analytics.models.notifications import Rule
from analytics.models.zones import Zone


@dataclass(frozen=True)
class Step:
    title: str
    why: str
    url: str
    done: bool


def remaining() -> list[Step]:
    """All of the steps, or none once the site sends its own alarms. Working alone is fine."""
    own = Camera.objects.filter(REAL_CAMERAS).values_list("id", flat=True).first()
    steps = [
        Step("Add a camera", "Give its address, or drop its footage here.", reverse("stream-new"), bool(own)),
        Step(
            "Draw a zone",
            "Say where nobody should enter, linger or park.",
            reverse("zones", args=[own]) if own else "",
            Zone.objects.exclude(OF_DEMO).exists(),
        ),
        Step(
            "Get notified",
            "Send alarms to a phone or an inbox.",
            reverse("notifications"),
            Rule.objects.exists(),
        ),
    ]
    if all(step.done for step in steps):
        return []
    invite = Step(
        "Add colleagues",
        "Choose each one's role and cameras.",
        reverse("users"),
        User.objects.people().count() > 1,
    )
    return [*steps, invite]
