"""The data folder: everything that a site stores outside its database server."""

import secrets
from pathlib import Path

from filelock import FileLock

from analytics.core.errors import InputError
from analytics.core.folders import data_folder
from surveil_site import reserve


def folder() -> Path:
    path = data_folder()
    reserve.draw(path)
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("media", "tmp"):
            (path / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot hold the site's data: {error.strerror}. Set SURVEIL_DATA_DIR."
        ) from None
    return path


def secret_key() -> str:
    path = folder() / "secret_key"
    # A web server and its workers may all start for the first time together.
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
