"""Secrets that have to be read back, kept encrypted under the site's secret key."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from analytics.core.errors import InputError


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def decrypt(encrypted: str, secret: str | None = None) -> str:
    """`secret` is the key of the site that encrypted it, if that was another."""
    try:
        return _fernet(secret).decrypt(encrypted).decode()
    except InvalidToken:
        raise InputError("This was saved under another secret key. Enter it again.") from None


def _fernet(secret: str | None = None) -> Fernet:
    return Fernet(
        urlsafe_b64encode(salted_hmac("analytics.accounts.sealing", "", secret, algorithm="sha256").digest())
    )
