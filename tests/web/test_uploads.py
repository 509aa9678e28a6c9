from base64 import b64encode

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from analytics.models.footage import Footage, Status

with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def begin(client, camera, size, name="clip.mp4", **headers):
    headers = {
        "Upload-Length": str(size),
        "Upload-Metadata": f"filename {b64encode(name.encode()).decode()}",
    } | headers
    return client.post(f"/cameras/{camera.id}/uploads", headers=headers)


def send(client, url, offset, data):
    return client.patch(url, data, "application/offset+octet-stream", headers={"Upload-Offset": str(offset)})


def stored(url):
    return Footage.objects.get(key=url.split("/")[-1])


@with_fixtures
@given(chunks=st.lists(st.tuples(st.binary(min_size=1, max_size=40), st.booleans()), min_size=1, max_size=6))
def test_a_file_arrives_whole_however_it_is_cut_up_and_repeated(operator, camera, chunks):
    whole = b"".join(chunk for chunk, _ in chunks)
    url = begin(operator, camera, len(whole))["Location"]
    for chunk, repeated in chunks:
        assert stored(url).status == Status.UPLOADING
        offset = operator.head(url)["Upload-Offset"]
        assert send(operator, url, offset, chunk).status_code == 204
        assert not repeated or send(operator, url, offset, chunk).status_code == 409
    assert (stored(url).path.read_bytes(), stored(url).status) == (whole, Status.QUEUED)


@with_fixtures
@given(
    length=st.text(max_size=25) | st.integers().map(str),
    metadata=st.text(max_size=30),
    name=st.text(max_size=300),
)
def test_odd_headers_and_names_are_accepted_or_refused_without_a_fault(
    operator, camera, length, metadata, name
):
    assert begin(operator, camera, length, **{"Upload-Metadata": metadata}).status_code in (201, 400, 413)
    assert stored(begin(operator, camera, 1, name)["Location"]).name.isprintable()


def test_a_sender_who_has_been_signed_out_is_told_so_and_not_sent_to_a_page(operator, camera):
    url = begin(operator, camera, 3)["Location"]
    operator.logout()
    assert operator.head(url, headers={"Tus-Resumable": "1.0.0"}).status_code == 401


def test_more_than_the_size_given_is_refused(operator, camera):
    url = begin(operator, camera, 3)["Location"]
    assert send(operator, url, 0, b"four").status_code == 413
    assert not stored(url).path.exists()


def test_a_crash_after_the_last_byte_is_mended_by_the_next_look(operator, camera):
    url = begin(operator, camera, 3)["Location"]
    stored(url).path.write_bytes(b"all")
    operator.head(url)
    assert stored(url).status == Status.QUEUED


def test_a_file_past_the_limit_is_refused_before_any_of_it_is_sent(operator, camera, settings):
    reply = begin(operator, camera, settings.MAX_UPLOAD_BYTES + 1)
    assert (reply.status_code, Footage.objects.count()) == (413, 0)
    assert b"200 GB" in reply.content


@pytest.mark.logs_errors
def test_a_full_disk_pauses_an_upload_which_then_goes_on(operator, camera, settings):
    url = begin(operator, camera, 4)["Location"]
    send(operator, url, 0, b"ab")
    settings.MIN_FREE_BYTES = 10**18
    assert [send(operator, url, 2, b"cd").status_code, begin(operator, camera, 4).status_code] == [507, 507]
    settings.MIN_FREE_BYTES = 0
    send(operator, url, 2, b"cd")
    assert stored(url).path.read_bytes() == b"abcd"
