"""A camera's TLS certificate must be signed by a known authority, or be the one that an admin trusted."""

import hashlib
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from tempfile import NamedTemporaryFile

import certifi
from cryptography import x509

from analytics.core.errors import InputError
from analytics.video.addresses import Address

TIMEOUT = 6.0  # seconds


class Untrusted(InputError):
    def __init__(self, certificate: str, why: str) -> None:
        self.certificate, self.sha256 = certificate, sha256(certificate)
        super().__init__(
            f"The camera's certificate is not trusted: {why}. "
            f"An admin can trust it when testing the connection. Its SHA-256 is {self.sha256}."
        )


def sha256(certificate: str) -> str:
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest()


def open_socket(address: Address) -> socket.socket:
    """With TLS if the address has it, but unchecked: send nothing secret."""
    return _open(address, None) if address.is_tls else socket.create_connection(address.endpoint, TIMEOUT)


def check(address: Address) -> bool:
    """Whether the camera shows the trusted certificate, and not an authority's. `Untrusted` if neither."""
    with open_socket(address) as connection:
        assert isinstance(connection, ssl.SSLSocket)
        shown = ssl.DER_cert_to_PEM_cert(connection.getpeercert(binary_form=True) or b"")
    if shown == address.certificate:
        return True
    try:
        _open(address, _authorities()).close()
    except ssl.SSLCertVerificationError as error:
        why = "it is not the one that was trusted before" if address.certificate else error.verify_message
        raise Untrusted(shown, why.rstrip(".")) from None
    return False


def trusting(address: Address, accepted_sha256: str) -> Address:
    """With the camera's certificate, if that needs trust and is the one that the admin accepted."""
    try:
        with suppress(OSError):  # connecting will say what is wrong
            if address.is_tls and address.certificate is not None:
                check(address)
    except Untrusted as untrusted:
        if untrusted.sha256 != accepted_sha256.replace(":", "").strip().lower():
            raise
        return replace(address, certificate=untrusted.certificate)
    return address


@contextmanager
def ffmpeg_options(address: Address) -> Iterator[dict[str, str]]:
    """`check` can say what is wrong, but only FFmpeg can check the connection that it makes itself."""
    if not address.is_tls or address.certificate is None:
        yield {}
    elif not check(address):
        yield {"tls_verify": "1", "ca_file": _authorities()}
    elif name := _name_if_valid(address.certificate):
        with NamedTemporaryFile("w", suffix=".pem") as file:
            print(address.certificate, file=file, flush=True)
            yield {"tls_verify": "1", "ca_file": file.name, "verifyhost": name}
    else:
        yield {}  # FFmpeg would refuse it, though it is the very one that was trusted


def _name_if_valid(pem: str) -> str | None:
    with suppress(ValueError, x509.InvalidVersion):
        certificate = x509.load_pem_x509_certificate(pem.encode())
        if not certificate.not_valid_before_utc < datetime.now(UTC) < certificate.not_valid_after_utc:
            return None
        with suppress(x509.ExtensionNotFound):
            names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            known = [*names.get_values_for_type(x509.DNSName), *names.get_values_for_type(x509.IPAddress)]
            return str(known[0]).replace("*", "any") if known else None
        common = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
        return str(common[0].value) if len(common) == 1 else None
    return None


def _authorities() -> str:
    """FFmpeg's own TLS library does not know where this system keeps them."""
    return ssl.get_default_verify_paths().cafile or certifi.where()


def _open(address: Address, authorities: str | None) -> ssl.SSLSocket:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Old cameras have old ciphers, which FFmpeg takes and Python by default does not.
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    if authorities:
        context.load_verify_locations(authorities)
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with socket.create_connection(address.endpoint, TIMEOUT) as plain:
        return context.wrap_socket(plain, server_hostname=address.endpoint[0])
