"""Cameras that were added before certificates were checked go on working, with the one that they show."""

from contextlib import suppress

from analytics.jobs.leases import Lease, job
from analytics.models.streams import Stream
from analytics.video import certificates
from analytics.video.addresses import Address


@job("trust_first_certificates", queue="control")
def trust_first_certificates(lease: Lease) -> float | None:
    unchecked = Stream.objects.filter(certificate=None)
    for stream in unchecked.all():
        lease.beat()
        with suppress(OSError):  # it is away, and is asked again
            shown = _own_certificate(Address.parse(stream.host))
            unchecked.filter(pk=stream.pk, host=stream.host).update(certificate=shown)
    return 60 if unchecked.exists() else None


def _own_certificate(address: Address) -> str:
    try:
        certificates.check(address)
    except certificates.Untrusted as untrusted:
        return untrusted.certificate
    return ""
