import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import numpy as np
from analytics.vision.background.mixture import Mixture, _update

print("ready", flush=True)
input()
picture = np.ones((3, 4, 4), np.uint8)
Mixture(picture, 3, 0.7).update(picture, 0.1, picture[0])
print(len(_update.stats.cache_misses))
"""


def test_processes_that_start_together_compile_a_kernel_once(tmp_path):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    children = [
        subprocess.Popen([sys.executable, "-c", PROGRAM], env=environment, **options) for _ in range(2)
    ]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write(b"\n")
        child.stdin.flush()
    assert sorted(int(child.communicate()[0]) for child in children) == [0, 1]


@pytest.mark.parametrize("has_data_folder", [True, False])
def test_kernels_run_for_a_user_who_can_write_to_neither_the_install_nor_a_home(tmp_path, has_data_folder):
    """Root can write anywhere, so Numba is told to look in neither place."""
    program = "from analytics.video.shrinking import *; resize(np.eye(8, dtype='u1'), np.eye(2, dtype='u1'))"
    environment = os.environ | {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": "",
        "SURVEIL_DATA_DIR": str(tmp_path) if has_data_folder else "",
        "TMPDIR": str(tmp_path),
    }
    subprocess.run(
        [sys.executable, "-c", program], env=environment, cwd=Path(__file__).parents[2], check=True
    )
    assert bool(list(tmp_path.rglob("*.nbc"))) == has_data_folder
