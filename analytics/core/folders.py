import os
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    """The site's. It may not exist yet."""
    path = Path(os.environ.get("SURVEIL_DATA_DIR") or user_data_path("surveil", appauthor=False))
    return path.expanduser().resolve()
