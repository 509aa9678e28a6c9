"""What stays on an MQTT broker: availability, each camera's state, and Home Assistant's discovery."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.db.models import Q

from analytics.accounts.encryption import decrypt
from analytics.core.errors import InputError
from analytics.jobs.leases import Lease, job
from analytics.models.alarms import KINDS, Alarm, State
from analytics.models.notifications import Channel, Rule
from analytics.models.streams import Stream
from analytics.notifications.mqtt import KEEPALIVE, Broker
from analytics.vision.records import Kind

UPDATE_EVERY = 2.0  # seconds
MOMENTARY = (
    Kind.UNUSUAL_PATH,
    Kind.UNUSUAL_VOLUME,
)  # over as soon as they are raised, so they have no sensor

Topics = dict[str, str]


class Link:
    """A lasting connection, whose will tells subscribers when Surveil is gone."""

    def __init__(self, rule: Rule) -> None:
        self.broker = Broker.at(decrypt(rule.sealed_address))
        self.status = f"{self.broker.prefix}/status"
        self.shown: Topics = {}
        self.reconnected = threading.Event()
        self.client = self.broker.client(f"surveil{rule.key.hex[:16]}")
        self.client.will_set(self.status, "offline", qos=1, retain=True)
        self.client.reconnect_delay_set(1, 15)
        self.client.on_connect = lambda *_: self.reconnected.set()
        self.client.connect_async(self.broker.host, self.broker.port, KEEPALIVE)
        self.client.loop_start()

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


@job("publish_mqtt_state", queue="control")
def keep(lease: Lease) -> None:
    """Runs for as long as there is an MQTT rule."""
    links: dict[str, Link] = {}
    try:
        while update(links):
            for _ in range(10):
                lease.beat()
                time.sleep(UPDATE_EVERY / 10)
    finally:
        for link in links.values():
            link.close(link.shown | {link.status: "offline"})


def update(links: dict[str, Link]) -> bool:
    """Bring the links and what they show in line with the rules. False if there are none."""
    rules = {rule.sealed_address: rule for rule in Rule.objects.filter(channel=Channel.MQTT, enabled=True)}
    for gone in links.keys() - rules.keys():
        links.pop(gone).close({})
    for address, rule in rules.items():
        with suppress(InputError):  # sealed under another key, which the rule's history says
            link = links[address] = links.get(address) or Link(rule)
            link.show(dict(_topics(rule, link)) | {link.status: "online"})
    return bool(rules)


def _topics(rule: Rule, link: Link) -> Iterator[tuple[str, str]]:
    chosen = Q() if rule.all_cameras else Q(camera__in=rule.cameras.all())
    going_on = Alarm.objects.filter(chosen, footage=None, lasted=None, accepted=False)
    active = set(going_on.exclude(state=State.DISMISSED).values_list("camera_id", "kind"))
    for stream in Stream.objects.filter(chosen).select_related("camera").defer("camera__picture"):
        camera_id, kinds = stream.camera_id, [kind for kind in rule.kinds if kind not in MOMENTARY]
        yield link.broker.topic(camera_id, "status"), stream.status.value
        for kind in kinds:
            yield link.broker.topic(camera_id, kind), "ON" if (camera_id, kind) in active else "OFF"
        yield from _discovery(rule, link, stream, kinds)


def _discovery(rule: Rule, link: Link, stream: Stream, kinds: list[str]) -> Iterator[tuple[str, str]]:
    node, base = f"surveil_{rule.key.hex[:8]}_{stream.camera_id}", link.broker.topic(stream.camera_id, "")
    device = {"identifiers": [node], "name": stream.camera.name, "manufacturer": "Surveil", "model": "Camera"}
    common = {"availability_topic": link.status, "device": device, "origin": {"name": "Surveil"}}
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
