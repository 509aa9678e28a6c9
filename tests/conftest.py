import gc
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


# The longest go first. Those among them that need no kernels run while the first compiles them.
FIRST = (
    "test_running.py", "test_real_cameras.py", "test_api_fuzz.py", "test_streams.py", "test_access.py",
    "test_faults.py", "test_running_sites.py", "test_review_in_browser.py", "test_release_0_1_0.py",
    "test_in_browser.py", "test_browser.py", "test_full_disk.py",
)  # fmt: skip


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: FIRST.index(item.path.name) if item.path.name in FIRST else len(FIRST))


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks every imported module again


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
