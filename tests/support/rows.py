"""Real rows in the test's own process: people of each role, a camera, and footage that is really analysed."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from analytics.analysis.files import footage
from analytics.jobs import leases
from analytics.models.accounts import Role, User
from analytics.models.cameras import Camera
from analytics.simulation import Route, Scene, walker
from analytics.simulation.demo import demo_scene
from analytics.tasks import run_job


def signed_in(name, role, **fields):
    client = Client()
    client.user = User.objects.create_user(name, role=role, **fields)
    client.force_login(client.user)
    return client


@pytest.fixture
def camera(db):
    return Camera.objects.create(name="Gate")


@pytest.fixture
def admin(db):
    return signed_in("admin", Role.ADMIN)


@pytest.fixture
def operator(db):
    return signed_in("operator", Role.OPERATOR)


@pytest.fixture
def viewer(db):
    return signed_in("viewer", Role.VIEWER)


@pytest.fixture
def outsider(db):
    """An operator who has been given no camera."""
    return signed_in("outsider", Role.OPERATOR, all_cameras=False)


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    """14 s of video in which one person crosses from left to right."""
    scene = Scene([walker(Route.across(0.7, t=3, speed=0.15), seed=1)], seconds=14)
    return scene.write(tmp_path_factory.mktemp("video") / "walk.mp4")


@pytest.fixture(scope="session")
def minute(tmp_path_factory):
    """Some 30 tracks, and a bag that is left."""
    return demo_scene(0).write(tmp_path_factory.mktemp("minute") / "20260301120000.mp4")


def run_jobs():
    """Do all that is due, as a worker would, child processes included."""
    while job := leases.claimable().order_by("due_at").first():
        run_job(job.id)


def upload(camera, path, name=None, **options):
    return footage.add(camera, SimpleUploadedFile(name or path.name, path.read_bytes()), **options)


def analysed(camera, path, name=None, **options):
    file = upload(camera, path, name, **options)
    run_jobs()
    file.refresh_from_db()
    return file
