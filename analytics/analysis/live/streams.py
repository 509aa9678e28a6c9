"""Giving a camera a live address, pausing it and taking it away."""

import shutil
import time
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from analytics.accounts import encryption
from analytics.alarms import alarms
from analytics.analysis.live import updates
from analytics.analysis.live.job import watch
from analytics.core import cpus
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.cameras import Camera
from analytics.models.jobs import Job
from analytics.models.streams import Keep, Stream, folder
from analytics.video import certificates
from analytics.video.addresses import Address
from analytics.video.probe import Sample

ANALYSIS_SECONDS = 0.0025  # of CPU time for a frame, with its share of receiving, storing and showing
REMOVED = "The camera's stream was removed."
USABLE = 0.8  # of a core; the rest is for bursts and pages


@transaction.atomic
def connect(camera: Camera, address: Address) -> None:
    """For admins only: the server will open whatever host the address names."""
    camera.require_takes_video()
    fields = {
        "sealed_url": encryption.encrypt(address.url),
        "host": address.host,
        "problem": "",
    }
    now = timezone.now()
    saved = {"certificate": address.certificate, "saved_at": now, "reported_at": now}
    Stream.objects.update_or_create(camera=camera, defaults=fields | saved)
    watch.request(camera.id)
    events.publish("cameras")


def address_for(camera: Camera | None, url: str, username: str, password: str, trust: str = "") -> Address:
    """No address means the saved one. A saved password never goes to an address that was typed anew.

    With `trust`, the SHA-256 of a certificate, it contacts the camera, so call it outside a transaction.
    """
    stream = Stream.objects.filter(camera=camera).first()
    if not url.strip() and stream:
        url = encryption.decrypt(stream.sealed_url)
    address = Address.parse(url, username, password)
    if stream and stream.host == address.host:
        address = replace(address, certificate=stream.certificate)
    return certificates.trusting(address, trust) if trust else address


@transaction.atomic
def pause(camera: Camera, paused: bool) -> None:
    if stream := _locked(camera):
        stream.paused, stream.reported_at, stream.problem = paused, timezone.now(), ""
        if paused:
            updates.end_offline(stream, time.time(), "The camera was paused.")
        stream.save()
        watch.request(camera.id)
        events.publish("health", camera.id, **stream.health)


def keep_video(camera: Camera, keep: Keep) -> None:
    """From now on. What has been recorded stays until it expires."""
    if not Stream.objects.filter(camera=camera).update(keep=keep):
        raise InputError("Only a camera with a stream is recorded.")


@transaction.atomic
def remove(camera: Camera) -> None:
    """Its tracks, alarms and recordings stay."""
    watch.cancel(camera.id)
    if stream := _locked(camera):
        updates.end_offline(stream, time.time(), REMOVED)
        if stream.run:
            alarms.end_run(stream.run, timezone.now(), REMOVED)
        stream.delete()
        events.publish("cameras")
    files = folder(camera.id)
    transaction.on_commit(lambda: shutil.rmtree(files, ignore_errors=True))


def shortfall(sample: Sample, camera: Camera | None) -> str:
    """Why the machine could not carry this stream beside the others, if so."""
    rate = min(sample.rate, (camera or Camera()).settings.analysis_rate)
    needed, free = sample.decoding + rate * ANALYSIS_SECONDS, _free_cores(camera)
    if needed > USABLE:
        return f"This stream needs about {needed:.1f} cores, and one camera can use only one."
    if needed > free:
        return f"This stream needs about {needed:.0%} of a core, and the other cameras leave {free:.0%}."
    return ""


def _free_cores(camera: Camera | None) -> float:
    """Other hosts are taken to be like this one."""
    workers = set(Job.objects.filter(queue="live").exclude(worker="").values_list("worker", flat=True))
    hosts = {worker.rpartition(":")[0] for worker in workers}
    running = Stream.objects.filter(paused=False, reported_at__gt=timezone.now() - timedelta(minutes=1))
    used = running.exclude(camera=camera).aggregate(used=Sum("load", default=0.0))["used"]
    return max(USABLE * cpus.available() * max(len(hosts), 1) - float(used), 0)


def _locked(camera: Camera) -> Stream | None:
    return Stream.objects.select_for_update().filter(camera=camera).first()
