"""Adding a recorder's channels, and trusting certificates, as an admin does."""

import asyncio
import hashlib
import re
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from analytics.accounts.encryption import decrypt, encrypt
from analytics.cameras import trust
from analytics.models.jobs import Job
from analytics.models.streams import Stream
from analytics.tasks import run_job
from analytics.video import certificates, probe
from tests.support.alarms import JSON
from tests.support.receivers import Hook, Receiver
from tests.support.servers import free_port
from tests.support.tls import Certificate
from tests.video.rtsp_camera import RtspCamera

PASSWORD = "p@ss word"


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(probe, "SAMPLE_SECONDS", 0.4)


def find(admin, maker, port, **fields):
    form = {"maker": maker, "host": f"127.0.0.1:{port}", "username": "viewer", "password": PASSWORD} | fields
    return form, admin.post("/recorders/channels", form).text


def places(page):
    return [place.replace("&amp;", "&") for place in re.findall(r'name="place-\d+" value="(.*?)"', page)]


@pytest.mark.parametrize(
    ("maker", "path"),
    [
        ("hikvision", "/Streaming/Channels/101"),
        ("dahua", "/cam/realmonitor?channel=1&subtype=1"),
        ("reolink", "/h264Preview_01_sub"),
        ("axis", "/axis-media/media.amp?camera=1&resolution=640x360"),
    ],
)
def test_a_channel_is_found_and_added_once(admin, maker, path):
    with RtspCamera(PASSWORD, paths=[path]) as recorder:
        form, page = find(admin, maker, recorder.port)
    assert places(page) == [f"{recorder.port}{path}"] and "data:image/jpeg" in page
    for name in ("Gate", "Gate again"):
        admin.post("/recorders/new", form | {"channel": 1, "place-1": places(page)[0], "name-1": name})
    stream = Stream.objects.get()
    assert (stream.camera.name, decrypt(stream.sealed_url).endswith(path)) == ("Gate", True)


def test_a_wrong_password_is_tried_once(admin):
    with RtspCamera("another") as recorder:
        assert "refused the user name or password" in find(admin, "hikvision", recorder.port)[1]
    assert recorder.failed_logins == 1


def test_a_channel_cannot_lead_to_another_host(admin):
    form = {"maker": "axis", "host": "127.0.0.1", "channel": 1, "place-1": "554@127.0.0.2:554/"}
    assert admin.post("/recorders/new", form).status_code == 400 and not Stream.objects.exists()


@pytest.mark.parametrize("method", ["OPTIONS", "DESCRIBE", "SETUP"])
def test_a_redirect_is_not_followed(admin, method):
    with RtspCamera(PASSWORD) as recorder, RtspCamera() as elsewhere:
        recorder.redirects[method] = elsewhere.url
        page = find(admin, "hikvision", recorder.port)[1]
    assert elsewhere.requests == 0 and "redirects to another address" in page


def profile(token, source, width):
    return (
        f'<m:Profiles token="{token}"><t:Name>{token}</t:Name>'
        f'<t:VideoSourceConfiguration token="s"><t:Name>s</t:Name><t:UseCount>1</t:UseCount>'
        f"<t:SourceToken>{source}</t:SourceToken></t:VideoSourceConfiguration>"
        f'<t:VideoEncoderConfiguration token="e"><t:Name>e</t:Name><t:UseCount>1</t:UseCount>'
        f"<t:Encoding>H264</t:Encoding><t:Resolution><t:Width>{width}</t:Width><t:Height>360</t:Height>"
        f"</t:Resolution></t:VideoEncoderConfiguration></m:Profiles>"
    )


class Onvif(BaseHTTPRequestHandler):
    """Behind NAT: its answers name `elsewhere`, which is another of the test's servers."""

    SPACES = {
        "s": "http://www.w3.org/2003/05/soap-envelope",
        "d": "http://www.onvif.org/ver10/device/wsdl",
        "m": "http://www.onvif.org/ver10/media/wsdl",
        "t": "http://www.onvif.org/ver10/schema",
    }

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        status, body = self.server.redirect or 200, self.reply(request)
        if body is None:
            status, body = (
                400,
                "<s:Fault><s:Reason><s:Text>Sender not Authorized</s:Text></s:Reason></s:Fault>",
            )
        spaces = " ".join(f'xmlns:{prefix}="{url}"' for prefix, url in self.SPACES.items())
        self.send_response_only(status)
        self.send_header("Location", self.server.elsewhere.url)
        self.end_headers()
        self.wfile.write(f"<s:Envelope {spaces}><s:Body>{body}</s:Body></s:Envelope>".encode())

    def reply(self, request):
        if "GetSystemDateAndTime" in request:
            clock = "<t:Time><t:Hour>1</t:Hour><t:Minute>0</t:Minute><t:Second>0</t:Second></t:Time>"
            day = "<t:Date><t:Year>2020</t:Year><t:Month>1</t:Month><t:Day>1</t:Day></t:Date>"
            time = f"<d:SystemDateAndTime><t:UTCDateTime>{clock}{day}</t:UTCDateTime></d:SystemDateAndTime>"
            return f"<d:GetSystemDateAndTimeResponse>{time}</d:GetSystemDateAndTimeResponse>"
        nonce, created = (re.search(f":{name}[^>]*>(.*?)<", request)[1] for name in ("Nonce", "Created"))
        if (
            b64encode(hashlib.sha1(b64decode(nonce) + (created + PASSWORD).encode()).digest()).decode()
            not in request
        ):
            return None
        if "GetServices" in request:
            media = (
                f"<d:Namespace>{self.SPACES['m']}</d:Namespace><d:XAddr>{self.server.elsewhere.url}</d:XAddr>"
            )
            return f"<d:GetServicesResponse><d:Service>{media}</d:Service></d:GetServicesResponse>"
        if "GetProfiles" in request:
            profiles = profile("main", 1, 1920) + profile("sub", 1, 640) + profile("second", 2, 1920)
            return f"<m:GetProfilesResponse>{profiles}</m:GetProfilesResponse>"
        url = f"rtsp://127.0.0.2:{self.server.rtsp_port}/{re.search('ProfileToken>(.*?)<', request)[1]}"
        return (
            f"<m:GetStreamUriResponse><m:MediaUri><t:Uri>{url}</t:Uri></m:MediaUri></m:GetStreamUriResponse>"
        )


def test_onvif_gives_each_sources_substream_and_only_the_typed_host_is_contacted(admin, monkeypatch):
    # Once any test has used the browser, Playwright keeps an event loop running in this thread.
    monkeypatch.setattr(
        asyncio, "run", lambda work, run=asyncio.run: ThreadPoolExecutor(1).submit(run, work).result()
    )
    with RtspCamera(PASSWORD) as recorder, Receiver(Onvif) as device, Hook() as elsewhere:
        device.elsewhere, device.rtsp_port, device.redirect = elsewhere, recorder.port, None
        pages = [find(admin, "onvif", device.port, after=after)[1] for after in (0, 1, 2)]
        assert list(map(places, pages)) == [[f"{recorder.port}/sub"], [f"{recorder.port}/second"], []]
        assert recorder.plays == 2
        assert "refused the user name" in find(admin, "onvif", device.port, password="wrong")[1]
        assert "Nothing answers ONVIF" in find(admin, "onvif", free_port())[1]
        device.redirect = 307
        assert "redirects" in find(admin, "onvif", device.port)[1]
    assert not elsewhere.received


def test_channels_are_ticked_from_their_pictures(page, site):
    with RtspCamera(PASSWORD, paths=[f"/Streaming/Channels/{n}02" for n in (1, 3)]) as recorder:
        page.goto("/recorders/new")
        for label, text in {
            "Host": f"127.0.0.1:{recorder.port}",
            "User name": "viewer",
            "Password": PASSWORD,
        }.items():
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_role("button", name="Find its channels").click()
        expect(page.get_by_role("button", name="Look further")).to_be_visible()
        expect(page.locator(".channel img")).to_have_count(2)
        page.locator(".channel img").last.click()
        page.get_by_label("Name of channel 3").fill("Loading bay")
        page.get_by_role("button", name="Add the ticked channels").click()
        expect(page.get_by_text("1 camera was added.")).to_be_visible()
        [camera] = [it for it in site.get("/api/cameras")["items"] if it["name"] == "Loading bay"]
        page.goto("/password")
        site.api.delete(f"/api/cameras/{camera['id']}")


def test_saving_offers_to_trust_a_certificate_which_outlasts_a_new_password(admin, tmp_path):
    own = Certificate(tmp_path / "own.pem")
    with RtspCamera(certificate=own) as camera:
        offer = admin.post("/streams/new", {"url": camera.url}).text
        sha256 = certificates.sha256(own.pem)
        assert sha256 in offer and not Stream.objects.exists()
        admin.post("/streams/new", {"url": camera.url, "trust": sha256})
        path = f"/api/cameras/{Stream.objects.get().camera_id}/stream"
        admin.put(path, {"username": "viewer", "password": "new"}, JSON)
        assert Stream.objects.get().certificate == own.pem
        assert sha256 in admin.post("/api/streams/test", {"url": camera.url}, JSON).json()["detail"]
        assert admin.post("/api/streams/test", {"url": camera.url, "trust": sha256}, JSON).json()["picture"]
    admin.put(path, {"url": f"rtsps://127.0.0.1:{free_port()}/other"}, JSON)
    assert Stream.objects.get().certificate == ""


def test_a_camera_from_before_certificates_were_checked_keeps_its_own(camera, tmp_path):
    own = Certificate(tmp_path / "own.pem")
    with RtspCamera(certificate=own) as server:
        host = server.url.removesuffix("/yard")
        Stream.objects.create(camera=camera, host=host, sealed_url=encrypt(server.url), certificate=None)
        trust.trust_first_certificates.request()
        run_job(Job.objects.get().id)
    assert Stream.objects.get().certificate == own.pem and not Job.objects.exists()
