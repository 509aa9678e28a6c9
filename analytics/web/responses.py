"""Pictures, files and redirects. A view checks access first; nothing is served straight from disk."""

from pathlib import Path
from urllib.parse import quote

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRedirect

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


def leave_form(request: HttpRequest, url: str) -> HttpResponse:
    """For a form that htmx sends, so that it keeps what was typed if it is refused."""
    return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else HttpResponseRedirect(url)


def jpeg(data: bytes | memoryview, fresh_for: int = 0) -> HttpResponse:
    if not data:
        raise Http404
    headers = {"Cache-Control": f"private, max-age={fresh_for}"}
    return HttpResponse(bytes(data), content_type="image/jpeg", headers=headers)
