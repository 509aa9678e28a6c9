import re
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db.models import F
from django.test import Client
from django.utils import timezone

from analytics.accounts import attempts
from analytics.models.accounts import Attempt, Role, User
from analytics.models.cameras import Camera

JSON = "application/json"
PASSWORD, OTHER = "correct horse battery", "another long phrase"


@pytest.fixture
def guard(db):
    return User.objects.create_user("guard", password=PASSWORD)


def sign_in(username, password, address="10.0.0.1", path="/sign-in"):
    return Client(REMOTE_ADDR=address).post(path, {"username": username, "password": password})


def is_let_in(*args, **options):
    return "_auth_user_id" in sign_in(*args, **options).client.session


def test_a_new_person_signs_in_and_sees_only_their_cameras(admin, camera):
    Camera.objects.create(name="Vault")
    form = {
        "username": "night",
        "password": PASSWORD,
        "role": "viewer",
        "cameras": camera.id,
        "is_active": "on",
    }
    assert admin.post("/people/new", form).status_code == 302
    seen = sign_in("night", PASSWORD).client.get("/api/cameras").json()["items"]
    assert [row["name"] for row in seen] == ["Gate"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"username": "GUARD"}, "already has"),
        ({"password": "password"}, "too common"),
        ({"password": ""}, "required"),
        ({"cameras": [999]}, "cameras"),
        ({"username": "a\x00b"}, "username"),
    ],
)
def test_a_bad_person_is_refused_with_the_cause(admin, guard, body, cause):
    reply = admin.post("/api/users", {"username": "new", "password": PASSWORD} | body, JSON)
    assert reply.status_code == 400 and cause in reply.json()["detail"]


def test_a_change_keeps_what_was_not_sent(admin, guard, camera):
    admin.patch(f"/api/users/{guard.id}", {"cameras": [camera.id]}, JSON)
    changed = admin.patch(f"/api/users/{guard.id}", {"role": "operator"}, JSON).json()
    assert (changed["role"], changed["all_cameras"], changed["cameras"]) == ("operator", False, [camera.id])
    assert is_let_in("guard", PASSWORD)


@pytest.mark.parametrize("change", [{"is_active": False}, {"password": OTHER}])
def test_deactivating_or_resetting_ends_sessions(admin, guard, change):
    session = sign_in("guard", PASSWORD).client
    assert session.get("/api/me").status_code == 200
    admin.patch(f"/api/users/{guard.id}", change, JSON)
    assert session.get("/api/me").status_code == 401
    assert not is_let_in("guard", PASSWORD)


@pytest.mark.parametrize("change", [{"is_active": False}, {"role": "operator"}])
def test_the_last_admin_cannot_be_lost(admin, guard, change):
    admin.post("/api/tokens", {"name": "A token is no person", "role": "admin"}, JSON)
    reply = admin.patch(f"/api/users/{admin.user.id}", change, JSON)
    assert reply.status_code == 400 and "last admin" in reply.json()["detail"]
    admin.patch(f"/api/users/{guard.id}", {"role": "admin"}, JSON)
    assert admin.patch(f"/api/users/{admin.user.id}", change, JSON).status_code == 200


def test_the_django_admin_follows_the_role(admin, operator):
    assert operator.get("/admin/", follow=True).status_code == 403
    admin.patch(f"/api/users/{operator.user.id}", {"role": "admin"}, JSON)
    assert operator.get("/admin/").status_code == 200
    admin.patch(f"/api/users/{operator.user.id}", {"role": "viewer"}, JSON)
    assert operator.get("/admin/", follow=True).status_code == 403


def test_the_django_admin_has_no_sign_in_of_its_own(db):
    User.objects.create_superuser("root", password=PASSWORD)
    assert User.objects.get().role == Role.ADMIN
    assert not is_let_in("root", PASSWORD, path="/admin/login/")
    assert Client().get("/admin/", follow=True).request["PATH_INFO"] == "/sign-in"


def test_people_change_their_own_password(guard):
    here, elsewhere = sign_in("guard", PASSWORD).client, sign_in("guard", PASSWORD).client
    form = {"new_password1": OTHER, "new_password2": OTHER}
    assert here.post("/password", form | {"old_password": "wrong"}).status_code == 200
    assert here.post("/password", form | {"old_password": PASSWORD}).status_code == 302
    assert (here.get("/api/me").status_code, elsewhere.get("/api/me").status_code) == (200, 401)
    back = here.post("/api/me/password", {"old_password": OTHER, "new_password": PASSWORD}, JSON)
    assert back.status_code == 204 and is_let_in("guard", PASSWORD)


def test_wrong_passwords_lock_out_that_address_for_a_while(guard):
    for number in range(attempts.MAX_FOR_BOTH):
        assert sign_in([" guard", "GUARD"][number % 2], "wrong").status_code == 200
    refusal = sign_in("guard", PASSWORD)
    assert refusal.status_code == 429 and "Try again in 15 min" in refusal.text
    assert 890 < int(refusal["Retry-After"]) <= 900
    assert is_let_in("guard", PASSWORD, address="10.0.0.2")
    assert not is_let_in("guard", PASSWORD)
    Attempt.objects.update(at=F("at") - timedelta(minutes=15))
    assert is_let_in("guard", PASSWORD)


def test_guesses_spread_over_names_or_addresses_are_limited_too(admin, guard, monkeypatch):
    monkeypatch.setattr(attempts, "MAX_FOR_EITHER", 3)
    assert [sign_in(f"name{n}", "wrong").status_code for n in range(4)] == [200, 200, 200, 429]
    assert [sign_in("guard", "wrong", f"10.1.0.{n}").status_code for n in range(4)] == [200, 200, 200, 429]
    admin.patch(f"/api/users/{guard.id}", {"password": OTHER}, JSON)
    assert is_let_in("guard", OTHER, address="10.1.0.0")


def test_a_token_has_its_role_and_cameras_until_it_is_revoked(admin, camera):
    Camera.objects.create(name="Vault")
    made = admin.post("/api/tokens", {"name": "Wall", "cameras": [camera.id]}, JSON).json()
    script = Client(headers={"Authorization": f"Bearer {made['token']}"})
    assert script.get("/api/cameras").json()["count"] == 1
    assert script.post("/api/cameras", {"name": "Mine"}, JSON).status_code == 403
    [listed] = admin.get("/api/tokens").json()["items"]
    assert listed["name"] == "Wall" and listed["last_used_at"]
    assert admin.delete(f"/api/tokens/{made['id']}").status_code == 204
    assert script.get("/api/cameras").status_code == 401
    assert admin.get("/api/tokens").json()["count"] == 0 and admin.get("/api/users").json()["count"] == 1


def test_a_token_is_shown_once(admin):
    page = admin.post("/people/tokens/new", {"first_name": "<b>Grafana", "role": "viewer"}).text
    secret = re.search(r"sv_[\w-]+", page)[0]
    assert Client().get("/api/me", headers={"Authorization": f"Bearer {secret}"}).status_code == 200
    people = admin.get("/people/").text
    assert "&lt;b&gt;Grafana" in people and secret not in people


def test_an_empty_list_of_cameras_gives_none_of_them(admin, camera):
    body = {"username": "guard", "password": "a long test password", "role": "viewer", "cameras": []}
    assert admin.post("/api/users", body, "application/json").json()["all_cameras"] is False


def test_a_session_in_use_never_ends(viewer):
    Session.objects.update(expire_date=timezone.now() + timedelta(hours=1))
    assert viewer.get("/arming").cookies["sessionid"]["max-age"] == 14 * 86400
    assert Session.objects.get().expire_date > timezone.now() + timedelta(days=13)
    assert "sessionid" not in viewer.get("/arming").cookies


def test_reactivating_someone_does_not_revive_their_sessions(admin, viewer):
    for is_active in (False, True):
        admin.patch(f"/api/users/{viewer.user.id}", {"is_active": is_active}, "application/json")
    assert (viewer.get("/api/me").status_code, admin.get("/api/me").status_code) == (401, 200)
