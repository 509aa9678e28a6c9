from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.core.errors import InputError
from analytics.video.addresses import Address

passwords = st.text(st.sampled_from("aZ9@:/?#%[]&+ .\\'\"é密"), min_size=1, max_size=12)


def sign_in(address):
    parts = urlsplit(address.url)
    return unquote(parts.username), unquote(parts.password), parts.hostname, parts.path


@settings(derandomize=True, max_examples=300)
@given(passwords)
def test_a_password_of_any_characters_arrives_whole_and_is_never_shown(password):
    for address in (
        Address.parse("rtsp://cam.local:554/live", "admin", password),
        Address.parse("rtsp://admin:old@cam.local:554/live", password=password),
        Address.parse(f"rtsp://admin:{quote(password, safe='')}@cam.local:554/live"),
    ):
        assert sign_in(address) == ("admin", password, "cam.local", "/live")
        assert repr(address) == "Address(host='rtsp://cam.local:554')"


@pytest.mark.parametrize("password", ["p@ss/w#rd?", "100%", "50%de", "12/34", "a b%41", "[x]:y"])
def test_a_password_typed_raw_inside_the_address_is_understood(password):
    address = Address.parse(f" RTSP://admin:{password}@10.0.0.2/live ")
    assert sign_in(address) == ("admin", password, "10.0.0.2", "/live")


def test_a_password_in_the_path_is_not_shown_either():
    address = Address.parse("http://[fd00::2]:81/video.cgi?user=admin&pwd=secret")
    assert address.url.endswith("pwd=secret") and address.host == "http://[fd00::2]:81"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file:///secret.mp4", "must begin"),
        ("concat:secret.ts|b.ts", "must begin"),
        ("udp://secret.local:5000", "must begin"),
        ("admin:secret@10.0.0.2/live", "must begin"),
        ("rtsp://admin:secret/live", "no valid host"),
        ("rtsp://admin:secret@10.0.0.2:99999/", "no valid host"),
        ("rtsp://admin:secret@10.0.0.2/live?mail=a@b.example", "two ways"),
        ("rtsp://10.0.0.2/" + "secret" * 400, "longer"),
    ],
)
def test_what_cannot_be_opened_is_refused_without_being_quoted(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        Address.parse(text)
    assert "secret" not in str(refusal.value)
