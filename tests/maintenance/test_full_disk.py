"""A real disk with nothing free: a small tmpfs, mounted where only the site's processes see it."""

import errno
import subprocess
from pathlib import Path

import pytest

from surveil_site import reserve
from tests.support.servers import program, wait_for
from tests.support.site import ROOT, Site


@pytest.fixture
def cramped(tmp_path):
    (tmp_path / "data").mkdir()
    mount = "mount -t tmpfs -o size=400m,mode=700 none data && echo mounted && exec cat"
    command = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", mount]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system does not allow a private mount")
        site = Site(tmp_path, SURVEIL_LEAST_FREE_GB="0")
        site.prefix = [
            program("nsenter"),
            "-t",
            str(holder.pid),
            "-U",
            "-m",
            "--preserve-credentials",
            f"--wd={ROOT}",
        ]
        site.disk = Path(f"/proc/{holder.pid}/cwd/data")
        yield site
        site.stop()


def fill(disk):
    with pytest.raises(OSError) as full, (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(2**20))
    assert full.value.errno == errno.ENOSPC


def test_with_no_byte_free_the_site_answers_restarts_and_deletes_an_upload(cramped, walk):
    server = cramped.serve()
    upload = cramped.upload(cramped.add_camera(), walk)
    cramped.analysed(upload)
    wait_for(lambda: len(list((cramped.disk / "reserve").iterdir())) == reserve.PARTS)
    for part in sorted((cramped.disk / "reserve").iterdir())[reserve.PARTS_FOR_PEOPLE :]:
        fill(cramped.disk)
        part.unlink(missing_ok=True)  # as the analysis would, in time
    fill(cramped.disk)
    assert cramped.get("/api/system")["disk"]["full"] and cramped.api.get("/sign-in").is_success

    server.kill()
    server.wait()
    fill(cramped.disk)
    cramped.serve()
    fill(cramped.disk)
    assert cramped.api.delete(f"/api/footage/{upload}").status_code == 204
    assert not [path for path in (cramped.disk / "media/footage").iterdir() if not path.suffix]
