"""API tokens. Only a hash is stored, and each token acts as a user of its own."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from analytics.core import checks
from analytics.models.accounts import Role, Token, User

NOTE_USE_EVERY = timedelta(minutes=5)


@transaction.atomic
def create(name: str, role: Role) -> str:
    return issue(User(first_name=checks.name(name, "token"), role=role))


def issue(user: User) -> str:
    """Save a new user as the holder of a new token."""
    secret = f"sv_{secrets.token_urlsafe(32)}"
    user.username = f"token-{secrets.token_hex(8)}"
    user.set_unusable_password()
    user.save()
    Token.objects.create(user=user, digest=_sha256(secret))
    return secret


def holders() -> QuerySet[User]:
    return User.objects.filter(token__isnull=False, is_active=True).order_by("first_name", "id")


def holder(secret: str) -> User | None:
    user = holders().filter(token__digest=_sha256(secret)).first()
    if user and (not user.last_login or timezone.now() - user.last_login > NOTE_USE_EVERY):
        with suppress(OperationalError):  # on a full disk, reading must go on
            User.objects.filter(id=user.id).update(last_login=timezone.now())
    return user


def revoke(user: User) -> None:
    holders().filter(id=user.id).update(is_active=False)


def _sha256(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
