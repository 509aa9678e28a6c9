import os
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "surveil_site.settings")
pages: Any = get_asgi_application()

# These load models, so Django has to be set up first.

from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from channels.sessions import CookieMiddleware  # noqa: E402
from django.urls import path, re_path  # noqa: E402

from analytics.web.consumers import Dashboard, NoSuchSocket  # noqa: E402
from surveil_site.middleware import draw_on_reserve, limit_bodies, send_files  # noqa: E402

sockets = [path("ws/", Dashboard.as_asgi()), re_path("", NoSuchSocket.as_asgi())]
application = ProtocolTypeRouter(
    {
        "http": draw_on_reserve(limit_bodies(send_files(pages))),
        "websocket": CookieMiddleware(URLRouter(sockets)),
    }
)
