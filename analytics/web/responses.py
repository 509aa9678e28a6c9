"""Answers that are pictures or files. A view checks access first; nothing is served straight from disk."""

from pathlib import Path
from urllib.parse import quote

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

SEND_FILE = "x-send-file"


def send(path: Path, content_type: str, download_as: str = "") -> HttpResponse:
    """The ASGI layer sends the file itself, in parts when asked."""
    if not path.is_file():
        raise Http404
    response = HttpResponse(content_type=content_type, headers={"Cache-Control": "private, no-cache"})
    response[SEND_FILE] = quote(str(path))
    if download_as:
        response["Content-Disposition"] = content_disposition_header(True, download_as) or ""
    return response


def jpeg(data: bytes | memoryview, fresh_for: int = 0) -> HttpResponse:
    if not data:
        raise Http404
    headers = {"Cache-Control": f"private, max-age={fresh_for}"}
    return HttpResponse(bytes(data), content_type="image/jpeg", headers=headers)
