import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from analytics.core.errors import InputError
from analytics.simulation import Scene
from analytics.vision.devices import require

ROOT = Path(__file__).parents[3]


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, cwd=ROOT, capture_output=True, text=True)


def test_the_cuda_kernels_agree_with_the_cpus_in_the_simulator():
    run = python("-m", "tests.vision.background.on_card", NUMBA_ENABLE_CUDASIM="1")
    assert run.returncode == 0, run.stderr
    results = json.loads(run.stdout)
    assert set(results) == {"distances", "background", "states", "evidence", "expected"}
    for name, (agreement, spread) in results.items():
        assert agreement >= 0.999 and spread >= 30, name


def test_asking_for_cuda_without_a_card_is_one_plain_line(tmp_path):
    video = Scene(seconds=1).write(tmp_path / "clip.mp4")
    run = python(
        "-m", "surveil_site", "analyze", video, "--out", tmp_path, "--device", "cuda", NUMBA_DISABLE_CUDA="1"
    )
    assert run.returncode != 0
    [line] = run.stderr.splitlines()
    assert "No usable CUDA card" in line


def test_an_unknown_device_is_refused_by_name():
    with pytest.raises(InputError, match="'gpu'"):
        require("gpu")
