"""The links in the top bar, and a camera's tabs with the pages under each."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

from analytics.models.accounts import Role, User


@dataclass(frozen=True)
class Page:
    label: str
    name: str  # of its URL pattern
    role: Role = Role.VIEWER
    also: tuple[str, ...] = ()  # the names of pages that it leads to, at addresses that are not under its own


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    current: bool


SITE = [
    Page("Cameras", "home"),
    Page("Review", "review"),
    Page("Find", "find"),
    Page("Plan", "plan", also=("journey",)),
    Page("Alarms", "alarms"),
    Page("Notifications", "notifications", Role.ADMIN),
    Page("People", "users", Role.ADMIN),
    Page("System", "system", Role.ADMIN),
]
# A tab opens its first page.
CAMERA = {
    "Watch": [Page("Watch", "camera")],
    "Alarms": [Page("Alarms", "camera-alarms")],
    "Find": [Page("Find", "search", also=("track",))],
    "Statistics": [
        Page("Counts", "counts"),
        Page("Visits", "visits"),
        Page("Speeds", "speeds"),
        Page("Traffic study", "study"),
        Page("Maps", "maps"),
        Page("Activities", "activities"),
        Page("Report", "report"),
    ],
    "Set-up": [
        Page("Zones", "zones", Role.OPERATOR),
        Page("Tuning", "tuning", Role.OPERATOR),
        Page("Calibration", "calibration", Role.ADMIN),
        Page("Stream", "stream", Role.ADMIN),
        Page("Name and removal", "camera-settings", Role.OPERATOR),
    ],
}


def top_bar(request: HttpRequest) -> list[Link]:
    return list(_links(request, SITE).values())


def tabs(request: HttpRequest, camera_id: int) -> tuple[list[Link], list[Link]]:
    """The tabs, and the pages of the current one."""
    links = _links(request, [page for pages in CAMERA.values() for page in pages], camera_id)
    found: list[Link] = []
    beneath: list[Link] = []
    for label, pages in CAMERA.items():
        if own := [links[page] for page in pages if page in links]:
            found.append(Link(label, own[0].url, any(link.current for link in own)))
            beneath = own if found[-1].current else beneath
    return found, beneath


def _links(request: HttpRequest, pages: Sequence[Page], *args: int) -> dict[Page, Link]:
    assert isinstance(request.user, User)
    urls = {page: reverse(page.name, args=args) for page in pages if request.user.acts_as(page.role)}
    name = request.resolver_match and request.resolver_match.url_name
    current = max(urls, key=lambda it: (name in it.also, request.path.startswith(urls[it]) and len(urls[it])))
    return {page: Link(page.label, url, page == current) for page, url in urls.items()}
