"""Every route, walked as a stranger, as people of another camera, and in each role."""

import json
import re
from itertools import product
from pathlib import Path

from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from analytics.alarms import reviews
from analytics.cameras import cameras
from analytics.models.alarms import Action, Alarm
from analytics.web.api import api
from tests.support.rows import signed_in

RANKS = ["anyone", "viewer", "operator", "admin"]
CAMERA_PARAMETERS = re.compile(
    r"<(key|(camera|footage|track|alarm|tree|class|example|zone|place|preview|export|import)_id)>"
)
WORDS = {"code": "wrong", "action": "retry", "side": "saved", "number": 0}
NAMES = {"api/": "after", "parts/": "classes", "charts/": "tree"}

_lines = [line.split() for line in Path(__file__).with_name("routes.txt").read_text().splitlines()]
KNOWN = {route: words[:2] for words in _lines if words and words[0] != "#" for route in words[2:]}


def needed(route, method):
    read, change = KNOWN[entry(route)]
    return change if read == "-" or (method != "get" and change != "-") else read


def routes(patterns, prefix=""):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield re.sub(r"(?<!\?P)<\w+:", "<", prefix + str(pattern.pattern)) or "/"


def entry(route):
    return "admin/*" if route.startswith("admin/") else route


def address(route, ids):
    name = next((name for place, name in NAMES.items() if place in route), "")
    values = ids | WORDS | {"name": name, "object_id": ids["alarm_id"], "content_type_id": 1}
    return "/" + re.sub(r"<(\w+)>", lambda match: str(values[match[1]]), route).lstrip("/")


def example(schema, document):
    """The least that passes a call's validation, so that the request gets as far as the check of access."""
    if "$ref" in schema:
        return example(document["components"]["schemas"][schema["$ref"].split("/")[-1]], document)
    if choices := schema.get("anyOf") or schema.get("allOf"):
        return example(choices[0], document)
    if "enum" in schema or "const" in schema:
        return schema.get("const") or schema["enum"][0]
    if schema.get("type") == "object":
        return {name: example(schema["properties"][name], document) for name in schema.get("required", [])}
    if schema.get("type") == "array":
        return [example(schema.get("items") or schema["prefixItems"][0], document)] * schema.get(
            "minItems", 1
        )
    if schema.get("type") == "string":
        return "2026-03-01T12:00:00Z" if schema.get("format") == "date-time" else "a long enough text"
    return schema.get("type") == "boolean" or schema.get("minimum", 1)


def operations(route, document):
    """The route's methods, each with its place in the OpenAPI document if it has one."""
    calls = document["paths"].get("/" + route.replace("<", "{").replace(">", "}"))
    return calls or {method: {} for method in ("get", "post", *["head", "patch"] * ("<key>" in route))}


def send(client, method, url, operation, document):
    content = operation.get("requestBody", {}).get("content", {})
    if "multipart/form-data" in content:
        return client.post(url, {"file": SimpleUploadedFile("clip.mp4", b"video")})
    if "application/json" in content:
        body = example(content["application/json"]["schema"], document)
        return client.generic(method.upper(), url, json.dumps(body), "application/json")
    return client.generic(method.upper(), url)


def refused(reply):
    turned_away = re.match(r"/(sign-in|admin/(login/|$))", reply.get("Location", ""))
    return reply.status_code in (401, 403, 404, 405) or bool(turned_away)


def test_every_route_is_known():
    assert {entry(route) for route in routes(get_resolver().url_patterns)} == set(KNOWN)


def test_nobody_gets_past_their_role_or_their_cameras(ids, camera, viewer, operator, admin):
    cameras.rename(camera, "Strongroom")
    elsewhere = [signed_in(f"other-{role}", role, all_cameras=False) for role in ("viewer", "operator")]
    document, faults = api.get_openapi_schema(), []
    walked = [route for route in dict.fromkeys(routes(get_resolver().url_patterns)) if "(?P" not in route]

    for client, route in product([Client(), *elsewhere, viewer, operator, admin], walked):
        role = client.user.role if hasattr(client, "user") else "anyone"
        url = f"{address(route, ids)}?camera={ids['camera_id']}&line=0.5,0,0.5,1"
        for method, operation in operations(route, document).items():
            too_low = RANKS.index(role) < RANKS.index(needed(route, method))
            shut_out = too_low or (client in elsewhere and CAMERA_PARAMETERS.search(route))
            if not shut_out and method != "get":
                continue
            with transaction.atomic():
                reply = send(client, method, url, operation, document)
                text = reply.getvalue()
                transaction.set_rollback(True)
            if shut_out and not refused(reply):
                faults.append(f"{role} got {reply.status_code} from {method} {route}")
            elif client in elsewhere and b"Strongroom" in text:
                faults.append(f"{role} of another camera read its name in {route}")
            elif (
                not shut_out
                and client not in elsewhere
                and reply.status_code in (401, 403)
                and entry(route) == route
            ):
                faults.append(f"{role} was refused {route}")
    assert not faults, "\n".join(faults)


def test_names_and_notes_stay_text_on_every_page(ids, admin):
    markup = '"><blink>'
    for model in apps.get_app_config("analytics").get_models():
        fields = {field.name for field in model._meta.fields} & {"name", "first_name", "reason", "error"}
        if fields:
            model.objects.update(**dict.fromkeys(fields, markup))
    reviews.review(Alarm.objects.all(), admin.user, Action.DISMISS, markup)

    pages = [route for route in routes(get_resolver().url_patterns) if "(?P" not in route]
    replies = {route: admin.get(address(route, ids)) for route in pages if not route.startswith("api/")}
    shown = {route: reply.text for route, reply in replies.items() if "html" in reply["Content-Type"]}
    assert sum("&lt;blink&gt;" in text for text in shown.values()) > 30
    assert [route for route, text in shown.items() if "<blink>" in text] == []
    for chart in ("tree", "volumes", "matrix"):
        assert "<blink>" not in admin.get(f"/cameras/{ids['camera_id']}/activities/charts/{chart}").text
