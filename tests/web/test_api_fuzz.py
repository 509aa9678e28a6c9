"""Schemathesis sends each API call valid and invalid requests: none may end in a fault."""

import json

import hypothesis
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from schemathesis.checks import not_a_server_error

from analytics.accounts import tokens
from analytics.models.accounts import Role

# These connect to an address from the request or the database, which here would be a random one.
REACH_OUT = r"/stream$|/test$"


def test_no_request_makes_the_api_fail(ids, admin):
    headers = {"Authorization": f"Bearer {tokens.create('fuzz', Role.ADMIN)}"}
    application = get_wsgi_application()
    # As Django's own test client does: the test's transaction has to outlast each request.
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    try:
        schema = schemathesis.openapi.from_dict(json.loads(admin.get("/api/openapi.json").content))
        schema.app = application
        for operation in schema.exclude(path_regex=REACH_OUT).get_all_operations():
            fuzz(operation.ok(), ids, headers)
    finally:
        for signal in (signals.request_started, signals.request_finished):
            signal.connect(close_old_connections)


def fuzz(operation, ids, headers):
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @hypothesis.settings(
        max_examples=6, suppress_health_check=list(hypothesis.HealthCheck), phases=["generate"]
    )
    @hypothesis.given(hypothesis.strategies.one_of(modes))
    def attempt(case):
        case.path_parameters = {
            name: ids.get(name, value) for name, value in (case.path_parameters or {}).items()
        }
        if isinstance(case.body, dict):
            case.body.pop("url", None)
        with transaction.atomic():
            case.call_and_validate(headers=headers, checks=[not_a_server_error])
            transaction.set_rollback(True)

    attempt()
