"""SIGKILL at random moments, in both ways to run: the result is that of an undisturbed run."""

import random
import socket
import time

from tests.support.servers import wait_for


def results(site, camera):
    tracks, alarms = (site.get(f"/api/{rows}", camera=camera)["items"] for rows in ("tracks", "alarms"))
    return (
        sorted((track["started_at"], track["duration_s"]) for track in tracks),
        sorted(
            (alarm["kind"], alarm["raised_at"], alarm["box"])
            for alarm in alarms
            if alarm["kind"] == "abandoned"
        ),
    )


def send_half_of_an_upload(site, camera):
    connection = socket.create_connection(("127.0.0.1", site.port))
    head = (
        f"POST /api/cameras/{camera}/footage HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 8000000\r\n"
        f"Authorization: {site.api.headers['Authorization']}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\n\r\n"
        '--x\r\nContent-Disposition: form-data; name="file"; filename="half.mp4"\r\n\r\n'
    )
    connection.sendall(head.encode() + bytes(4_000_000))
    return connection


def survive(site, minute, kill_and_restart, seed):
    moments = random.Random(seed)

    def crash(within):
        time.sleep(moments.uniform(0, within))
        kill_and_restart()

    calm, shaken = site.add_camera("Calm"), site.add_camera("Shaken")
    site.analysed(site.upload(calm, minute))

    with send_half_of_an_upload(site, shaken):
        footage = site.upload(shaken, minute)
        wait_for(lambda: site.get(f"/api/footage/{footage}")["status"] != "queued")
        crash(within=0.5)  # in mid-upload and mid-analysis
    assert site.analysed(footage)["status"] == "done"

    (alarm,) = site.get("/api/alarms", camera=shaken, kind="abandoned")["items"]
    site.api.post(f"/api/alarms/{alarm['id']}/reviews", json={"action": "confirm"}).raise_for_status()
    site.api.post(f"/api/cameras/{shaken}/trees", json={}).raise_for_status()
    crash(within=0.3)  # while the clip is written and the tree is learned

    wait_for(lambda: site.get(f"/api/cameras/{shaken}/learning")["tree_id"])
    wait_for(lambda: site.get(f"/api/alarms/{alarm['id']}")["clip"] == "ready")
    assert results(site, shaken) == results(site, calm)
    assert site.get(f"/api/cameras/{shaken}/trees")["count"] == 1
    assert site.get(f"/api/cameras/{shaken}/footage")["count"] == 1
    assert len(site.get(f"/api/alarms/{alarm['id']}")["reviews"]) == 1
    assert b"moov" in site.api.get(f"/api/alarms/{alarm['id']}/clip.mp4").content


def kill(site):
    for process in site.processes:
        process.kill()
        process.wait()


def test_embedded_work_resumes_with_nothing_lost_or_doubled(new_site, minute):
    new_site.serve()
    survive(new_site, minute, lambda: (kill(new_site), new_site.serve()), seed=1)


def test_scaled_work_resumes_with_nothing_lost_or_doubled(scaled_site, minute):
    def restart():
        kill(scaled_site)
        scaled_site.spawn("worker")
        scaled_site.serve(command="web")

    restart()
    survive(scaled_site, minute, restart, seed=2)
