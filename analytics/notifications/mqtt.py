"""Alarms as MQTT messages. Topics are made of ids, never of names."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from analytics.core.errors import InputError
from analytics.models.notifications import Event
from analytics.notifications.notices import TIMEOUT, Notice, NotSent, Refused

PORTS = {"mqtt": 1883, "mqtts": 8883}
TOPICS = {Event.RAISED: "alarm", Event.CLEARED: "cleared", Event.UNWATCHED: "unwatched"}
KEEPALIVE = 15  # seconds; the broker drops a client that is silent for 1.5 times as long


@dataclass(frozen=True)
class Broker:
    scheme: str
    host: str
    port: int
    prefix: str
    username: str
    password: str = field(repr=False)

    @classmethod
    def at(cls, address: str) -> "Broker":
        with suppress(ValueError):
            url = urlsplit(address)
            prefix, extra = url.path.strip("/") or "surveil", url.query or url.fragment
            is_plain = re.fullmatch(r"[\w-]+(/[\w-]+)*", prefix, re.ASCII) and not extra
            if url.scheme in PORTS and url.hostname and url.hostname.encode("idna") and is_plain:
                account = unquote(url.username or ""), unquote(url.password or "")
                return cls(url.scheme, url.hostname, url.port or PORTS[url.scheme], prefix, *account)
        raise InputError(
            "An MQTT address looks like mqtt://user:password@host:1883/prefix, with only letters, digits, "
            "- and _ in the prefix. In a password, write / as %2F, ? as %3F and # as %23."
        )

    def client(self, client_id: str = "") -> Client:
        client = Client(CallbackAPIVersion.VERSION2, client_id)
        if self.username:
            client.username_pw_set(self.username, self.password)
        if self.scheme == "mqtts":
            client.tls_set()
        return client

    def topic(self, camera_id: int, name: str) -> str:
        return f"{self.prefix}/cameras/{camera_id}/{name}"


def target(address: str) -> str:
    broker = Broker.at(address)
    return f"{broker.scheme}://{broker.host}:{broker.port}/{broker.prefix}"


def send(notice: Notice) -> None:
    broker, answers = Broker.at(notice.address), list[ReasonCode]()
    client = broker.client()
    client.on_connect = lambda _client, _data, _flags, answer, _properties: answers.append(answer)
    try:
        client.connect(broker.host, broker.port, KEEPALIVE)
        _run(client, until=lambda: bool(answers))
        if answers[0].is_failure:
            raise NotSent(f"The broker refused the connection: {answers[0]}.")
        receipts = [client.publish(topic, payload, qos=1) for topic, payload in _messages(broker, notice)]
        _run(client, until=lambda: all(receipt.is_published() for receipt in receipts))
    except OSError as error:
        raise NotSent(f"The broker cannot be reached: {error}") from None
    finally:
        client.disconnect()


def _messages(broker: Broker, notice: Notice) -> list[tuple[str, str | bytes]]:
    if alarm := notice.data["alarm"]:
        topic = broker.topic(alarm["camera_id"], TOPICS[notice.data["type"]])
        picture_topic = broker.topic(alarm["camera_id"], "picture")
        data = notice.data | {"event_type": alarm["kind"]}  # for Home Assistant's event entity
    else:
        topic, picture_topic, data = f"{broker.prefix}/test", f"{broker.prefix}/test/picture", notice.data
    # The picture goes first, for automations to find.
    message = topic, json.dumps(data)
    return [(picture_topic, notice.picture), message] if notice.picture else [message]


def _run(client: Client, until: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not until():
        if client.loop(0.1) and not until():
            raise Refused("The broker closed the connection.")  # as it does when a message is too large
        if time.monotonic() > deadline:
            raise NotSent(f"The broker did not answer within {TIMEOUT} s.")
