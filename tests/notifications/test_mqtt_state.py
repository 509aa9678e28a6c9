import json

import pytest
from django.utils import timezone

from analytics.accounts.encryption import encrypt
from analytics.models.notifications import Rule
from analytics.models.streams import Stream
from analytics.notifications import mqtt_state
from tests.support.alarms import JSON, add_rule, live, raised
from tests.support.servers import wait_for


@pytest.fixture
def shown(admin, camera, mosquitto):
    """Waits until a new subscriber, as Home Assistant is after a restart, would find a payload."""
    Stream.objects.create(camera=camera, last_frame_at=timezone.now())
    add_rule(admin, mosquitto.url, "mqtt")
    links = {}

    def wait(topic, payload):
        def found():
            mqtt_state.update(links)
            return topics.get(topic) == payload

        with mosquitto.listening() as topics:
            wait_for(found, 30)
        return mosquitto.retained()

    wait.link = lambda: next(iter(links.values()))
    yield wait
    for link in links.values():
        link.close({})


def test_home_assistant_finds_a_camera_whose_topics_are_all_there(camera, shown):
    topics = shown("surveil/status", b"online")
    configs = {topic: json.loads(data) for topic, data in topics.items() if topic.endswith("/config")}
    assert {topic.split("/")[1] for topic in configs} == {"binary_sensor", "event", "image", "sensor"}
    assert len({config["unique_id"] for config in configs.values()}) == len(configs)
    assert {config["device"]["name"] for config in configs.values()} == {"Gate", "Surveil"}
    for topic, config in configs.items():
        assert topics[config["availability_topic"]] == b"online"
        assert "/binary_sensor/" not in topic or topics[config["state_topic"]] in (b"ON", b"OFF")


def test_a_sensor_is_on_while_its_alarm_lasts_also_after_the_broker_restarts(camera, shown, mosquitto):
    sensor, source = f"surveil/cameras/{camera.id}/abandoned", live(camera)
    raised(source)
    shown(sensor, b"ON")
    mosquitto.stop()
    mosquitto.start()
    assert shown("surveil/status", b"online")[sensor] == b"ON"
    raised(source, cleared=3)
    shown(sensor, b"OFF")


def test_a_removed_rule_leaves_nothing_on_the_broker(shown):
    shown("surveil/status", b"online")
    Rule.objects.all().delete()
    assert shown("surveil/status", b"") == {}


def test_an_address_that_a_restore_encrypted_anew_keeps_its_connection_and_devices(shown, mosquitto):
    before, link = shown("surveil/status", b"online"), shown.link()
    Rule.objects.update(sealed_address=encrypt(mosquitto.url))
    assert shown("surveil/status", b"online") == before and shown.link() is link


def test_two_rules_cannot_share_topics(admin, shown, mosquitto):
    body = {"name": "Second", "channel": "mqtt", "address": f"{mosquitto.url}/surveil/"}
    assert "another prefix" in admin.post("/api/rules", body, JSON).json()["detail"]


def test_the_broker_arms_and_disarms_only_where_its_rule_allows(admin, shown, mosquitto):
    def command(payload):
        mosquitto.publish("surveil/armed/set", payload)
        wait_for(lambda: not shown.link().commands.empty(), 30)

    shown("surveil/armed", b"ON")
    command("OFF")
    shown("surveil/armed", b"ON")
    Rule.objects.update(takes_arming=True)
    command("nonsense")
    shown("surveil/armed", b"ON")
    command('{"armed": false, "until": "2199-01-01T00:00:00Z"}')
    shown("surveil/armed", b"OFF")
    assert admin.get("/api/site").json()["armed_by"] == "MQTT (Guards)"
    command("ON")
    assert any("/switch/" in topic for topic in shown("surveil/armed", b"ON"))
