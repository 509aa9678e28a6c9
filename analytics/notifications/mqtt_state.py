"""Retained MQTT topics (availability, arming, cameras, Home Assistant's discovery), and commands to arm."""

import json
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any
from uuid import UUID

from django.db.models import Q
from paho.mqtt.client import Client, MQTTMessage
from pydantic import BaseModel, ValidationError

from analytics.accounts.encryption import decrypt
from analytics.core.checks import Moment
from analytics.core.errors import InputError
from analytics.jobs.leases import Lease, job
from analytics.models.alarms import KINDS
from analytics.models.notifications import Channel, Rule
from analytics.models.streams import Stream
from analytics.notifications import arming
from analytics.notifications.mqtt import KEEPALIVE, Broker
from analytics.notifications.notices import going_on
from analytics.vision.records import Kind

logger = logging.getLogger(__name__)

UPDATE_EVERY = 2.0  # seconds
# These are over as soon as they are raised, so they have no sensor.
MOMENTARY = (Kind.UNUSUAL_PATH, Kind.UNUSUAL_VOLUME, Kind.CROSSING)

Topics = dict[str, str]


class Command(BaseModel):
    armed: bool
    until: Moment | None = None


class Link:
    """A lasting connection, whose will tells subscribers when Surveil is gone."""

    def __init__(self, rule: Rule, broker: Broker) -> None:
        self.broker = broker
        self.status = f"{self.broker.prefix}/status"
        self.armed = f"{self.broker.prefix}/armed"
        self.shown: Topics = {}
        self.commands = SimpleQueue[bytes]()
        self.reconnected = threading.Event()
        self.client = self.broker.client(f"surveil{rule.key.hex[:16]}")
        self.client.will_set(self.status, "offline", qos=1, retain=True)
        self.client.reconnect_delay_set(1, 15)
        self.client.on_connect, self.client.on_message = self._on_connect, self._on_message
        self.client.connect_async(self.broker.host, self.broker.port, KEEPALIVE)
        self.client.loop_start()

    def _on_connect(self, client: Client, *_: object) -> None:
        client.subscribe(f"{self.armed}/set", qos=1)
        self.reconnected.set()

    def _on_message(self, client: Client, _: object, message: MQTTMessage) -> None:
        if not message.retain:  # or an old command would be obeyed again at each reconnection
            self.commands.put(bytes(message.payload))

    def show(self, topics: Topics) -> None:
        """Publish what has changed, or everything to a broker that may have forgotten it."""
        if not self.client.is_connected():
            return
        afresh = self.reconnected.is_set()
        self.reconnected.clear()
        for topic, payload in (dict.fromkeys(self.shown, "") | topics).items():
            if afresh or payload != self.shown.get(topic):
                self.client.publish(topic, payload, retain=True)  # an empty one removes the topic
        self.shown = topics

    def close(self, last: Topics) -> None:
        self.show(last)
        self.client.disconnect()
        self.client.loop_stop()


Links = dict[tuple[UUID, Broker], Link]  # by the rule's key


@job("publish_mqtt_state", queue="control")
def keep(lease: Lease) -> None:
    """Runs for as long as there is an MQTT rule."""
    links: Links = {}
    try:
        while update(links):
            for _ in range(10):
                lease.beat()
                time.sleep(UPDATE_EVERY / 10)
    finally:
        for link in links.values():
            link.close(link.shown | {link.status: "offline"})


def update(links: Links) -> bool:
    """Bring the links and what they show in line with the rules. False if there are none."""
    rules, wanted = Rule.objects.filter(channel=Channel.MQTT, enabled=True), {}
    for rule in rules:
        # Decrypted, since a restore encrypts the same address anew, and that must remove no device.
        with suppress(InputError):  # encrypted under another key, which the rule's history says
            wanted[rule.key, Broker.at(decrypt(rule.sealed_address))] = rule
    for gone in links.keys() - wanted.keys():
        links.pop(gone).close({})
    for (key, broker), rule in wanted.items():
        link = links[key, broker] = links.get((key, broker)) or Link(rule, broker)
        _obey(rule, link)
        link.show(dict(_topics(rule, link)) | {link.status: "online"})
    return bool(rules)


def _obey(rule: Rule, link: Link) -> None:
    while not link.commands.empty():
        payload = link.commands.get().strip()
        if not rule.takes_arming:
            continue
        try:
            is_json = payload.startswith(b"{")
            command = Command.model_validate_json(payload) if is_json else Command(armed=payload)  # type: ignore[arg-type]
            arming.change(command.armed, f"MQTT ({rule})", command.until)
        except (ValidationError, InputError):
            logger.warning(
                "A message on %s/set is not ON, OFF or {armed, until} with a time to come.", link.armed
            )


def _arming_topics(rule: Rule, link: Link) -> Iterator[tuple[str, str]]:
    yield link.armed, "ON" if arming.current().armed else "OFF"
    node, component = f"surveil_{rule.key.hex[:8]}", "switch" if rule.takes_arming else "binary_sensor"
    config = _entity(link, node, "Surveil", "Site") | {"name": "Armed", "unique_id": f"{node}_armed"}
    config |= {"state_topic": link.armed} | (
        {"command_topic": f"{link.armed}/set"} if rule.takes_arming else {}
    )
    yield f"homeassistant/{component}/{node}/armed/config", json.dumps(config)


def _entity(link: Link, node: str, name: str, model: str) -> dict[str, Any]:
    device = {"identifiers": [node], "name": name, "manufacturer": "Surveil", "model": model}
    return {"availability_topic": link.status, "device": device, "origin": {"name": "Surveil"}}


def _topics(rule: Rule, link: Link) -> Iterator[tuple[str, str]]:
    yield from _arming_topics(rule, link)
    chosen = Q() if rule.all_cameras else Q(camera__in=rule.cameras.all())
    active = set(going_on().filter(chosen, accepted=False).values_list("camera_id", "kind"))
    for stream in Stream.objects.filter(chosen).select_related("camera").defer("camera__picture"):
        camera_id, kinds = stream.camera_id, [kind for kind in rule.kinds if kind not in MOMENTARY]
        yield link.broker.topic(camera_id, "status"), stream.status.value
        for kind in kinds:
            yield link.broker.topic(camera_id, kind), "ON" if (camera_id, kind) in active else "OFF"
        yield from _discovery(rule, link, stream, kinds)


def _discovery(rule: Rule, link: Link, stream: Stream, kinds: list[str]) -> Iterator[tuple[str, str]]:
    node, base = f"surveil_{rule.key.hex[:8]}_{stream.camera_id}", link.broker.topic(stream.camera_id, "")
    common = _entity(link, node, stream.camera.name, "Camera")
    entities: dict[tuple[str, str], dict[str, Any]] = {
        ("event", "alarm"): {"name": "Alarm", "event_types": rule.kinds},
        ("sensor", "status"): {"name": "Status", "entity_category": "diagnostic"},
        **{("binary_sensor", kind): {"name": KINDS[kind], "device_class": "problem"} for kind in kinds},
    }
    if rule.with_picture:
        entities["image", "picture"] = {"name": "Last alarm", "content_type": "image/jpeg"}
    for (component, name), own in entities.items():
        topic = {"image_topic" if component == "image" else "state_topic": base + name}
        config = common | own | topic | {"unique_id": f"{node}_{name}"}
        yield f"homeassistant/{component}/{node}/{name}/config", json.dumps(config)
