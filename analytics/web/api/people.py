from datetime import datetime
from typing import Annotated, Any

from django.contrib.auth.forms import PasswordChangeForm
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate

from analytics.accounts import access, attempts, tokens
from analytics.accounts.people import change_password
from analytics.models.accounts import Role, User
from analytics.web.forms.people import PersonForm, TokenForm
from analytics.web.forms.validation import filled

router = Router(tags=["People"])


class CameraChoice(Schema):
    all_cameras: bool = Field(True, description="Left out, it is false when `cameras` is given")
    cameras: list[Annotated[int, Field(ge=1, lt=2**63)]] = []


class AccessIn(CameraChoice):
    role: Role = Role.VIEWER


class PersonIn(AccessIn):
    username: str
    password: str
    first_name: str = Field("", description="The name that pages show")
    is_active: bool = True


class PersonChange(PersonIn):
    username: str = ""
    password: str = ""


class TokenIn(AccessIn):
    name: str


class PasswordIn(Schema):
    old_password: str
    new_password: str


class CamerasOut(Schema):
    id: int
    all_cameras: bool
    cameras: list[int]

    @staticmethod
    def resolve_cameras(row: Any) -> list[int]:
        return [camera.id for camera in row.cameras.all()]


class PersonOut(CamerasOut):
    username: str
    first_name: str
    role: Role
    is_active: bool
    last_login: datetime | None


class TokenOut(CamerasOut):
    name: str = Field(alias="first_name")
    role: Role
    created_at: datetime = Field(alias="date_joined")
    last_used_at: datetime | None = Field(alias="last_login")


class NewToken(Schema):
    id: int
    token: str = Field(description="Given only this once")


@router.get("/me", response=PersonOut)
def get_me(request: HttpRequest) -> User:
    return access.require(request)


@router.post("/me/password", response={204: None})
def set_password(request: HttpRequest, body: PasswordIn) -> Status[None]:
    user = access.require(request)
    attempts.count(request, user.username)
    twice = dict.fromkeys(["new_password1", "new_password2"], body.new_password)
    change_password(request, filled(PasswordChangeForm, body.dict() | twice, user=user))
    return Status(204, None)


@router.get("/users", response=list[PersonOut])
@paginate
def list_users(request: HttpRequest) -> QuerySet[User]:
    access.require(request, Role.ADMIN)
    return User.objects.people().prefetch_related("cameras")


@router.post("/users", response={201: PersonOut})
def create_user(request: HttpRequest, body: PersonIn) -> Status[User]:
    access.require(request, Role.ADMIN)
    return Status(201, filled(PersonForm, body.dict(exclude_unset=True)).save())


@router.patch("/users/{int:user_id}", response=PersonOut)
def change_user(request: HttpRequest, user_id: int, body: PersonChange) -> User:
    """Changes the fields that are sent. A new password signs the person out everywhere."""
    access.require(request, Role.ADMIN)
    person = get_object_or_404(User.objects.people(), id=user_id)
    return filled(PersonForm, body.dict(exclude_unset=True), instance=person).save()


@router.get("/tokens", response=list[TokenOut])
@paginate
def list_tokens(request: HttpRequest) -> QuerySet[User]:
    access.require(request, Role.ADMIN)
    return tokens.holders().prefetch_related("cameras")


@router.post("/tokens", response={201: NewToken})
def create_token(request: HttpRequest, body: TokenIn) -> Status[NewToken]:
    access.require(request, Role.ADMIN)
    form = filled(TokenForm, body.dict(exclude_unset=True) | {"first_name": body.name})
    secret = form.issue()
    return Status(201, NewToken(id=form.instance.id, token=secret))


@router.delete("/tokens/{int:token_id}", response={204: None})
def revoke_token(request: HttpRequest, token_id: int) -> Status[None]:
    access.require(request, Role.ADMIN)
    tokens.revoke(get_object_or_404(tokens.holders(), id=token_id))
    return Status(204, None)
