import logging
import os

import pytest
from hypothesis import settings

pytest_plugins = [
    f"tests.support.{name}"
    for name in ("servers", "site", "browser", "rows", "receivers", "awkward_files", "views", "street")
]

# Nothing is downloaded, here or in a child process. Tests of the detector choose their own model.
os.environ["SURVEIL_DETECTOR"] = "off"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


# They mostly wait for real servers, so they go first and the other files run beside them.
SLOWEST = ("test_running.py", "test_running_sites.py", "test_streams.py", "test_faults.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in SLOWEST)


def pytest_configure(config):
    config.addinivalue_line("markers", "logs_errors: the test expects an error in the log")


@pytest.fixture(autouse=True)
def no_logged_errors(request, caplog):
    yield
    if not request.node.get_closest_marker("logs_errors"):
        # Apprise's own log is switched off in the product, since it quotes addresses.
        records = [record for record in caplog.get_records("call") if record.name != "apprise"]
        errors = [record for record in records if record.levelno >= logging.ERROR]
        assert not errors, errors[0].getMessage()
