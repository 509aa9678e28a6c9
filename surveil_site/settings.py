"""Django's settings. What an operator may change comes from the environment: see docs/operating.md."""

import os
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from surveil_site import data

env = environ.Env()

DATA_DIR = data.folder()
MEDIA_ROOT = DATA_DIR / "media"
SECRET_KEY = (
    os.environ.get("SURVEIL_SECRET_KEY") or data.secret_key()
)  # `env` takes a leading $ for a variable
DEBUG = False

SITE_URL = env.str("SURVEIL_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("SURVEIL_HOSTS", default=[])]
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]  # monitors come straight to the port
    SECURE_HSTS_SECONDS = 365 * 86400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

MAX_UPLOAD_BYTES = 200 * 10**9
MIN_FREE_BYTES = int(env.float("SURVEIL_LEAST_FREE_GB", 1) * 10**9)
DEVICE = env.str("SURVEIL_DEVICE", "cpu")
MAX_CAMERAS_PER_WORKER = env.int("SURVEIL_CAMERAS_PER_WORKER", 128)
NINJA_PAGINATION_CLASS = "analytics.web.paging.Paging"
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
FILE_UPLOAD_PERMISSIONS = 0o600

INSTALLED_APPS = [
    "analytics",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    "servestatic",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "analytics.web.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "analytics.web.middleware.SiteMiddleware",
]
ROOT_URLCONF = "analytics.web.urls"
ASGI_APPLICATION = "surveil_site.asgi.application"

# A wheel carries templates and static files inside this package; a checkout has them beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
_plotly = find_spec("plotly")
assert _plotly and _plotly.origin

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "analytics.web.templatetags.surveil",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
            "libraries": {
                "search": "analytics.web.templatetags.search",
                "maintenance": "analytics.web.templatetags.maintenance",
                "notifications": "analytics.web.templatetags.notifications",
            },
            "context_processors": [
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "django.template.context_processors.request",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static", ("plotly", Path(_plotly.origin).parent / "package_data")]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_USE_MANIFEST = False

DATABASES: dict[str, dict[str, Any]]
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db() | {"CONN_HEALTH_CHECKS": True}}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "surveil.sqlite3"}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, a transaction that reads and then writes fails at once instead of waiting its turn.
    DATABASES["default"]["OPTIONS"] = {
        "timeout": 20,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
else:
    # A server that vanishes without closing its connections would otherwise hold a camera's writes for hours.
    _timeouts = {"connect_timeout": 10, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
    DATABASES["default"]["OPTIONS"] = _timeouts | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "")
# Sites may share a Redis, whose pub/sub ignores database numbers. A site's processes share these two.
REDIS_PREFIX = "surveil-" + sha256(f"{SECRET_KEY} {DATABASES['default']['NAME']}".encode()).hexdigest()[:12]
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL], "prefix": REDIS_PREFIX},
    }
    if REDIS_URL
    else {"BACKEND": "channels.layers.InMemoryChannelLayer", "CONFIG": {"capacity": 2000}}
}

AUTH_USER_MODEL = "analytics.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"

TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "surveil_site.formats"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": env.str("SURVEIL_LOG_LEVEL", "WARNING")},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # A sweep that expires behind other work is routine.
        "celery": {"level": "ERROR"},
    },
}
