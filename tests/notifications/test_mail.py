import pytest

from analytics.models.notifications import Delivery, Rule
from tests.notifications.test_notifications import send
from tests.support.alarms import JSON, add_rule, live, raised
from tests.support.receivers import Mailbox
from tests.support.servers import free_port
from tests.support.tls import Certificate

ACCOUNT = {
    "host": "127.0.0.1",
    "username": "alarms@example.org",
    "password": Mailbox.PASSWORD,
    "sender": "alarms@example.org",
    "recipients": ["guard@example.org", "lodge@example.org"],
}


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    certificate = Certificate(tmp_path / "mail.pem", for_loopback=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
    return certificate


def pictures(mail):
    return [part.get_content() for part in mail.iter_attachments()]


def outcome_of_a_test(admin, rule):
    admin.post(f"/api/rules/{rule}/test")
    send()
    return Delivery.objects.values_list("status", "error").first()


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_goes_over_tls_with_any_password(admin, camera, certificate, security):
    with Mailbox(certificate, security) as server:
        rule = add_rule(admin, "", "email", email=ACCOUNT | {"port": server.port, "security": security})
        admin.patch(f"/api/rules/{rule}", {"name": "Renamed"}, JSON)
        assert outcome_of_a_test(admin, rule) == ("sent", "")
        raised(live(camera))
        send()
    assert [mail["Subject"] for mail in server.received] == ["A test from Surveil", "Left object at Gate"]
    assert all(pictures(mail)[0].startswith(b"\xff\xd8") for mail in server.received)
    shown = admin.get(f"/notifications/{rule}").text + admin.get("/api/rules").text
    assert "lodge@example.org" in shown and Mailbox.PASSWORD not in shown + str(Rule.objects.values())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"password": "wrong"}, "refused the user name or password: 535"),
        ({"security": "tls"}, "does not speak TLS"),
        ({"security": "none"}, "choice of encryption"),
        ({"recipients": ["nobody@example.org"]}, "refused the recipient: 550"),
        ({"port": None}, "No mail server is listening"),
        ({"host": "localhost"}, "certificate is not trusted"),
    ],
)
def test_a_failure_names_its_cause(admin, certificate, change, cause):
    with Mailbox(certificate, "starttls") as server:
        port = free_port() if "port" in change else server.port
        status, error = outcome_of_a_test(
            admin, add_rule(admin, "", "email", email=ACCOUNT | change | {"port": port})
        )
    assert status == "failed" and cause in error and not server.received


def test_one_refused_recipient_of_several_is_named(admin, certificate):
    with Mailbox(certificate, "starttls") as server:
        account = ACCOUNT | {"port": server.port, "recipients": ["guard@example.org", "nobody@example.org"]}
        outcome = outcome_of_a_test(admin, add_rule(admin, "", "email", email=account))
    assert outcome == ("sent", "The mail server refused nobody@example.org: 550 no such user")


def test_a_refused_picture_falls_back_to_text(admin, certificate):
    with Mailbox(certificate, "tls", max_bytes=2000) as server:
        rule = add_rule(admin, "", "email", email=ACCOUNT | {"port": server.port, "security": "tls"})
        status, remark = outcome_of_a_test(admin, rule)
    assert status == "sent" and "only the text" in remark and not pictures(server.received[0])
    assert "Failing" not in admin.get("/notifications/").text


def test_a_stored_password_goes_to_no_other_server(admin):
    rule = add_rule(admin, "", "email", email=ACCOUNT)
    moved = ACCOUNT | {"host": "127.0.0.2", "password": ""}
    assert "Enter the password" in admin.patch(f"/api/rules/{rule}", {"email": moved}, JSON).json()["detail"]
