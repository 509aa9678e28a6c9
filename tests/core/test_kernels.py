import os
import subprocess
import sys
from pathlib import Path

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
