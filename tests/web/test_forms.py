import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import httpx
import pytest
from django.db import IntegrityError
from django.http import QueryDict
from django.utils import timezone
from playwright.sync_api import expect

from analytics.cameras import cameras
from analytics.core.errors import InputError
from analytics.models.submissions import Submission
from analytics.search.filters import Filters
from analytics.web.forms.validation import parse

SENT = {"csrfmiddlewaretoken": "as rendered"}
PERSON = {"username": "twin", "password": "a long walk home", "role": "viewer", "is_active": "on"}


def test_a_page_s_parameters_are_parsed_by_the_api_s_schema():
    filters = parse(Filters, QueryDict("label=car&label=&label=bus&min_speed=&max_speed=3&other=1"))
    assert (filters.label, filters.min_speed, filters.max_speed) == (["car", "bus"], None, 3)
    with pytest.raises(InputError, match=r"^From: "):
        parse(Filters, QueryDict("since=yesterday"))


def test_a_repeated_form_gets_the_same_reply_whose_secret_is_not_stored_readably(admin):
    first, second = (
        admin.post("/people/tokens/new", SENT | {"first_name": "CI", "role": "viewer"}) for _ in range(2)
    )

    assert first.context["secret"] in second.text
    assert first.context["secret"].encode() not in Submission.objects.get().reply
    assert admin.get("/api/tokens").json()["count"] == 1


def test_a_form_acts_again_when_shown_again_after_another_or_later(admin):
    fields = {"first_name": "CI", "role": "viewer"}
    for token in ("one", "one", "two", "one"):
        admin.post("/people/tokens/new", fields | {"csrfmiddlewaretoken": token})
    Submission.objects.update(at=timezone.now() - timedelta(seconds=11))
    admin.post("/people/tokens/new", fields | {"csrfmiddlewaretoken": "one"})

    assert admin.get("/api/tokens").json()["count"] == 4


def test_a_repeated_deletion_is_no_error_and_a_refusal_is_given_each_time(admin, camera):
    assert [admin.post(f"/cameras/{camera.id}/settings", SENT).status_code for _ in range(2)] == [400, 400]
    assert [admin.post(f"/cameras/{camera.id}/delete", SENT).status_code for _ in range(2)] == [302, 302]


def test_losing_a_race_at_a_constraint_is_no_server_error(admin, monkeypatch):
    def clash(*args, **options):
        raise IntegrityError

    monkeypatch.setattr(cameras, "create", clash)
    assert admin.post("/streams/new", SENT | {"url": "rtsp://127.0.0.1:9/"}).status_code == 400
    assert admin.post("/api/cameras", {"name": "Gate"}, "application/json").status_code == 409


@pytest.mark.parametrize(
    ("form", "fields", "listing"),
    [
        ("/people/new", PERSON, "users"),
        ("/people/tokens/new", {"first_name": "twin", "role": "viewer"}, "tokens"),
    ],
)
def test_a_form_that_arrives_several_times_at_once_makes_one(site, admin_session, form, fields, listing):
    cookies = {cookie["name"]: cookie["value"] for cookie in admin_session["cookies"]}
    with httpx.Client(base_url=site.url, cookies=cookies, timeout=60) as client, ThreadPoolExecutor() as pool:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(form).text)[1]
        data = fields | {"csrfmiddlewaretoken": token, "all_cameras": "on"}
        with suppress(httpx.ReadTimeout):  # as a browser drops the request of the first click
            client.post(form, data=data, timeout=httpx.Timeout(60, read=0.05))
        replies = list(pool.map(lambda _: client.post(form, data=data), range(3)))

        assert len({(reply.status_code, reply.text) for reply in replies}) == 1
        assert client.get(f"/api/{listing}").text.count('"twin"') == 1


def test_a_double_click_sends_one_request_and_an_error_is_scrolled_to(page):
    page.set_viewport_size({"width": 360, "height": 480})
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.goto("/streams/new")
    page.get_by_label("Address").fill("not an address")
    page.get_by_role("button", name="Add camera").dblclick()

    expect(page.locator("#outcome .bad")).to_be_in_viewport()
    assert len(posts) == 1
