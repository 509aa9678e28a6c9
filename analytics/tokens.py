"""API tokens. Only a digest is stored, and each token acts as a user of its own."""

import hashlib
import secrets

from django.db import transaction

from analytics.errors import InputError
from analytics.models.accounts import Role, Token, User


@transaction.atomic
def create(name: str, role: Role) -> str:
    if not 0 < len(name.strip()) <= 100:
        raise InputError("A token's name must have 1 to 100 characters.")
    secret = f"sv_{secrets.token_urlsafe(32)}"
    user = User.objects.create_user(f"token-{secrets.token_hex(8)}", first_name=name.strip(), role=role)
    Token.objects.create(user=user, digest=_digest(secret))
    return secret


def holder(secret: str) -> User | None:
    return User.objects.filter(token__digest=_digest(secret), is_active=True).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
