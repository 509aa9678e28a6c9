"""The running product, from outside."""

import json
import signal
import socket
import stat
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest
from click.testing import CliRunner
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from surveil_site import cli
from tests.support.browser import opened, set_up
from tests.support.servers import free_port, wait_for
from tests.support.site import PASSWORD, ROOT, Site


def socket_to(site, cookies, origin=None, path="/ws/"):
    cookie = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)
    url = site.url.replace("http", "ws") + path
    return connect(url, origin=origin or site.url, additional_headers={"Cookie": cookie}, proxy=None)


def status_of_headers_alone(site, path, size, *headers):
    """Declares a body and never sends it."""
    with socket.create_connection(("127.0.0.1", site.port), timeout=30) as connection:
        lines = [f"POST {path} HTTP/1.1", "Host: 127.0.0.1", f"Content-Length: {size}", *headers, "", ""]
        connection.sendall("\r\n".join(lines).encode())
        return int(connection.recv(100).split()[1])


def test_the_first_start_is_private_and_its_link_works_once(new_site, browser):
    server = new_site.serve("--demo")
    data = new_site.folder / "data"
    assert all(not stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [data, *data.iterdir()])
    with opened(browser, new_site, timezone_id="Asia/Tokyo") as page:
        page.goto(new_site.setup_link)
        assert page.get_by_label("time zone").input_value() == "Asia/Tokyo"
        set_up(page, new_site)
        assert httpx.get(new_site.setup_link, trust_env=False).status_code == 404

        page.locator("live-view canvas").first.wait_for(timeout=120_000)
        assert "Generated" in page.locator("main").inner_text()
        page.once("dialog", lambda question: question.accept())
        page.get_by_role("button", name="Remove the demo").first.click()
        wait_for(lambda: new_site.get("/api/cameras")["count"] == 0)

    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0
    assert "Traceback" not in new_site.log


def test_a_second_server_on_the_same_folder_is_refused(site):
    second = site.run("serve", "--port", free_port(), check=False)
    assert second.returncode and "already serving" in second.stderr and second.stderr.count("\n") == 1


def test_the_deployment_checks_pass_behind_tls(tmp_path):
    site = Site(tmp_path, SURVEIL_URL="https://surveil.example")
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    checked = subprocess.run(command, env=site.environment, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


def test_bodies_are_refused_before_they_are_sent(site):
    upload, token = (
        f"/api/cameras/{site.add_camera()}/footage",
        f"Authorization: {site.api.headers['Authorization']}",
    )
    assert status_of_headers_alone(site, "/sign-in", 10**7) == 413
    assert status_of_headers_alone(site, upload, 10**9) == 401
    assert status_of_headers_alone(site, upload, 10**12, token) == 413


def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(site):
    with socket.create_connection(("127.0.0.1", site.port), timeout=30) as connection:
        connection.sendall(b"POST /sign-in HTTP/1.1\r\nHost: 127.0.0.1\r\nTransfer-Encoding: chunked\r\n\r\n")
        connection.sendall(b"%x\r\n%s" % (2_500_001, bytes(2_500_001)))
        assert connection.recv(100).split()[1] == b"413"


def test_an_upload_is_sent_back_in_parts_and_never_as_a_page(site, page, tmp_path):
    (tmp_path / "page.html").write_text("<script>alert(1)</script>")
    footage_id = site.upload(site.add_camera(), tmp_path / "page.html")
    reply = page.request.get(f"/footage/{footage_id}/original", headers={"Range": "bytes=1-6"})
    assert (reply.status, reply.body()) == (206, b"script")
    assert reply.headers["content-type"] == "application/octet-stream"
    assert reply.headers["content-disposition"].startswith("attachment")
    assert "x-send-file" not in reply.headers


def test_a_socket_needs_a_sign_in_and_the_sites_own_origin(site, admin_session):
    cookies = admin_session["cookies"]
    for refused in [
        {"cookies": []},
        {"cookies": cookies, "origin": "http://elsewhere.example"},
        {"cookies": cookies, "path": "/other/"},
    ]:
        with pytest.raises(InvalidStatus):
            socket_to(site, **refused)
    with socket_to(site, cookies) as dashboard:
        assert json.loads(dashboard.recv(30)) == {"event": "heartbeat"}


def test_a_socket_closes_when_its_user_signs_out(site, browser, admin_session):
    with opened(browser, site) as page:
        page.goto("/sign-in")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        with socket_to(site, page.context.cookies()) as dashboard:
            page.locator(".topbar summary", has_text="admin").click()
            page.get_by_role("button", name="Sign out").click()
            with pytest.raises(ConnectionClosed) as closed:
                for _ in range(200):
                    dashboard.recv(30)
        assert closed.value.rcvd.code == 4401


def test_an_open_page_is_told_to_reload_its_parts_when_its_cameras_change(site, admin_session):
    with socket_to(site, admin_session["cookies"]) as dashboard:
        site.add_camera()
        wait_for(lambda: json.loads(dashboard.recv(30))["event"] == "resync")


def test_a_viewer_who_does_not_acknowledge_is_sent_no_more_pictures(site, admin_session, walk):
    camera = site.add_camera()
    with socket_to(site, admin_session["cookies"]) as dashboard:
        dashboard.send(json.dumps({"watch": [camera], "inspect": []}))
        site.analysed(site.upload(camera, walk))
        site.analysed(site.upload(camera, walk, "20260301120000.mp4"))
        dashboard.send("not JSON")
        messages = []
        with pytest.raises(ConnectionClosed):
            messages.extend(dashboard)
    assert sum(isinstance(message, bytes) for message in messages) == 1


def test_on_windows_a_command_gives_one_line_that_points_to_wsl(monkeypatch):
    monkeypatch.setattr(cli, "sys", SimpleNamespace(platform="win32"))
    result = CliRunner().invoke(cli.main, ["token", "any"])
    assert result.exit_code == 1 and "WSL" in result.output and result.output.count("\n") == 1
