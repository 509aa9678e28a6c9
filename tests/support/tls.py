"""Self-signed certificates for servers on loopback."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Certificate:
    """As a camera's own, it names no address unless `for_loopback`."""

    def __init__(self, path, for_loopback=False, days=30):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"camera-{path.stem}")])
        period = now - timedelta(days=100), now + timedelta(days=days)
        builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *period)
        if for_loopback:
            names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
            builder = builder.add_extension(names, critical=False)
        pem = serialization.Encoding.PEM
        self.path, self.key_path = path, path.with_suffix(".key")
        self.pem = builder.sign(key, hashes.SHA256()).public_bytes(pem).decode()
        self.path.write_text(self.pem)
        self.key_path.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        self.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.load_cert_chain(self.path, self.key_path)
