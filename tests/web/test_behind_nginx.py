"""The site under TLS, through the nginx configuration in the docs."""

import hashlib
import json
import os
import re
import signal
import ssl

import httpx
import pytest
from websockets.sync.client import connect

from tests.support.servers import Server, free_port, program
from tests.support.site import PASSWORD, ROOT, Site
from tests.support.tls import Certificate


class Nginx(Server):
    stop_signal = signal.SIGTERM

    def __init__(self, folder, port, certificate, upstream):
        location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[1]
        temporary = "".join(
            f"{it}_temp_path {it};" for it in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {temporary}"
            f"server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {certificate.path};"
            f"ssl_certificate_key {certificate.key_path}; {location.replace('8000', str(upstream))} }} }}"
        )
        super().__init__([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port)


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    url, certificate = f"https://127.0.0.1:{port}", Certificate(folder / "site.pem", for_loopback=True)
    site = Site(folder, SURVEIL_URL=url, SURVEIL_SECRET_KEY="$tarts with a dollar " * 3)
    site.tls = ssl.create_default_context(cafile=certificate.path)
    nginx = Nginx(folder, port, certificate, site.port)
    try:
        site.serve()
        with httpx.Client(base_url=url, verify=site.tls, timeout=120, trust_env=False) as site.browser:
            setup = site.browser.get(site.setup_link)
            form = {"username": "admin", "password1": PASSWORD, "password2": PASSWORD, "time_zone": "UTC"}
            form["csrfmiddlewaretoken"] = setup.cookies["csrftoken"]
            assert site.browser.post(site.setup_link, data=form, headers={"Origin": url}).is_redirect
            yield site
    finally:
        nginx.stop()
        site.stop()


def test_a_large_upload_arrives_whole(proxied):
    data, browser, token = os.urandom(2**20) * 80, proxied.browser, proxied.api.headers
    auth = {"Authorization": token["Authorization"]}
    camera = browser.post("/api/cameras", json={"name": "Gate"}, headers=auth).json()["id"]
    reply = browser.post(f"/api/cameras/{camera}/footage", files={"file": ("large.mp4", data)}, headers=auth)
    stored = browser.get(f"/footage/{reply.json()['id']}/original").content
    assert hashlib.sha256(stored).digest() == hashlib.sha256(data).digest()


def test_the_websocket_passes(proxied):
    url = proxied.environment["SURVEIL_URL"]
    cookie = {"Cookie": f"sessionid={proxied.browser.cookies['sessionid']}"}
    address = f"{url.replace('http', 'ws')}/ws/"
    with connect(address, ssl=proxied.tls, origin=url, additional_headers=cookie, proxy=None) as socket:
        assert json.loads(socket.recv(30))["event"] == "heartbeat"


def test_prometheus_scrapes_the_port_itself_while_pages_are_redirected(proxied):
    assert "surveil_disk_full" in proxied.api.get("/metrics").text
    assert proxied.api.get("/api/cameras").status_code == 301


def test_a_secret_key_may_begin_with_a_dollar(proxied):
    assert not (proxied.folder / "data/secret_key").exists()


def test_system_offers_a_backup_to_an_admin_who_knows_their_password(proxied, tmp_path):
    def download(password):
        form = {"password": password, "csrfmiddlewaretoken": proxied.browser.cookies["csrftoken"]}
        return proxied.browser.post(
            "/system/backup", data=form, headers={"Origin": proxied.environment["SURVEIL_URL"]}
        )

    assert download("wrong").status_code == 400
    (tmp_path / "site.zip").write_bytes(download(PASSWORD).content)
    assert "Restored" in Site(tmp_path).run("restore", tmp_path / "site.zip").stdout
