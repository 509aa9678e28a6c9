import pytest

from analytics.analysis.preview import job
from analytics.models.jobs import Job
from analytics.models.previews import Preview
from tests.support.rows import analysed, run_jobs


def change(client, camera, **settings):
    return client.patch(f"/api/cameras/{camera.id}/settings", settings, "application/json")


def preview(client, camera, **body):
    return client.post(f"/api/cameras/{camera.id}/previews", {"settings": {}} | body, "application/json")


def test_a_change_keeps_the_other_settings_and_outdates_results(camera, operator):
    change(operator, camera, sensitivity=8)
    change(operator, camera, gaussians=4)
    camera.refresh_from_db()
    assert (camera.tuning, camera.revision) == ({"sensitivity": 8, "gaussians": 4}, 2)


@pytest.mark.parametrize(
    ("fault", "cause"), [({"sensitivity": 11}, "from 1 to 10"), ({"sensitivty": 3}, "sensitivty")]
)
def test_a_bad_setting_is_refused_by_name(camera, operator, fault, cause):
    reply = change(operator, camera, **fault)
    assert (reply.status_code in (400, 422), cause in reply.text) == (True, True)


def test_only_the_cameras_operators_tune_it(camera, viewer, outsider):
    for client, status in (viewer, 403), (outsider, 404):
        assert (
            change(client, camera, sensitivity=1).status_code == preview(client, camera).status_code == status
        )


def test_a_preview_needs_video(camera, operator):
    assert "no analysed footage" in preview(operator, camera).text


def test_a_preview_begins_shortly_before_the_busiest_stretch(camera, operator):
    activity = [0] * 300 + [2] * 30 + [0] * 270
    camera.footage.create(size=1, duration=600, status="done", spans=[[0, 600]], activity=activity)
    assert 285 <= preview(operator, camera).json()["start_s"] < 300
    assert "only 600 s long" in preview(operator, camera, start_s=700).text


def test_a_preview_compares_settings_changes_nothing_and_expires(
    camera, walk, operator, outsider, django_capture_on_commit_callbacks
):
    analysed(camera, walk)
    address = f"/api/previews/{preview(operator, camera, settings={'smallest_object': 10}).json()['id']}"
    run_jobs()

    outcomes = operator.get(address).json()["outcomes"]
    assert (outcomes["saved"]["tracks"], outcomes["trial"]["tracks"]) == (1, 0)
    assert b'"difference"' in operator.get(f"{address}/trial/20").content
    assert (
        operator.get(f"{address}/trial/999").status_code
        == outsider.get(f"{address}/trial/20").status_code
        == 404
    )
    camera.refresh_from_db()
    assert (camera.tuning, camera.tracks.count()) == ({}, 1)

    path = Preview.objects.get().path
    assert path.exists()
    operator.user.delete()
    Job.objects.filter(kind=job.expire.kind).update(due_at="2000-01-01T00:00Z")
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    assert not path.exists()
