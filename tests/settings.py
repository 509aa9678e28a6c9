"""The product's settings, in a data folder of the test run's own."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("SURVEIL_")] + ["REDIS_URL", "DATABASE_URL"]:
    os.environ.pop(name, None)
os.environ["SURVEIL_DATA_DIR"] = tempfile.mkdtemp(prefix="surveil-tests-")
atexit.register(shutil.rmtree, os.environ["SURVEIL_DATA_DIR"], ignore_errors=True)
# Playwright keeps an event loop running in the tests' thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from surveil_site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MIDDLEWARE = [name for name in MIDDLEWARE if "servestatic" not in name]  # noqa: F405
