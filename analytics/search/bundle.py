"""An alarm's evidence in one zip file, to hand to someone who has no account."""

import hashlib
import io
import json
from zipfile import ZipFile

from django.template.loader import render_to_string
from django.utils import timezone

from analytics.media import cuts, downloads, privacy, stills
from analytics.models.alarms import Alarm, Clip
from analytics.search import export
from analytics.video.redaction import Polygons

CAPTIONS = {
    "marked.jpg": "The scene, with the place of the alarm in red and the path that led to it in amber",
    "before.jpg": "Before",
    "after.jpg": "When the alarm was raised",
    "who.jpg": "Who or what the analysis ties to it",
}


def zipped(alarm: Alarm, by: str, hidden: Polygons) -> bytes:
    files = _files(alarm, by, hidden)
    # In the form that `sha256sum -c SHA256SUMS` checks.
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files.items())
    out = io.BytesIO()
    with ZipFile(out, "w") as archive:
        for name, data in (files | {"SHA256SUMS": sums.encode()}).items():
            archive.writestr(name, data)
    return out.getvalue()


def _files(alarm: Alarm, by: str, hidden: Polygons) -> dict[str, bytes]:
    history = [
        (review.at, review.by, review.get_action_display(), review.note) for review in alarm.reviews.all()
    ]
    has_clip = alarm.clip == Clip.READY and alarm.clip_path.exists()
    candidates = {
        f"candidate-{n}.jpg": privacy.thumbnail(track, hidden)
        for n, track in enumerate(alarm.candidate_tracks, 1)
    }
    facts = _facts(alarm, by) | {"blacked_out": bool(hidden)}
    files = {
        "alarm.json": json.dumps(facts, indent=2, ensure_ascii=False).encode(),
        "history.csv": downloads.table("history", ("at", "by", "action", "note"), history).getvalue(),
        "clip.mp4": cuts.alarm_clip(alarm, hidden).read_bytes() if has_clip else b"",
        "before.jpg": stills.picture(alarm, "before", hidden),
        "after.jpg": stills.picture(alarm, "after", hidden),
        "marked.jpg": stills.marked(alarm, hidden),
        "who.jpg": stills.who(alarm, hidden),
        "track.csv": "".join(export.points(alarm.camera, [alarm.who])).encode() if alarm.who else b"",
    } | candidates
    files = {name: data for name, data in files.items() if data}
    captions = CAPTIONS | dict.fromkeys(candidates, "One who was near; it is not certain who did it")
    pictures = [(name, caption) for name, caption in captions.items() if name in files]
    context = {"alarm": alarm, "facts": facts, "files": files, "pictures": pictures}
    return {"index.html": render_to_string("alarms/bundle.html", context).encode()} | files


def _facts(alarm: Alarm, by: str) -> dict[str, object]:
    times = {
        "since": alarm.since_at,
        "raised": alarm.raised_at,
        "cleared": alarm.cleared_at,
        "clip_shows_raised": alarm.clip_clock,
        "exported": timezone.now(),
    }
    footage = alarm.footage
    return {
        "id": alarm.id,
        "camera": alarm.camera.name,
        "kind": alarm.kind,
        "reason": alarm.reason,
        "state": alarm.state,
        "label": alarm.object_label,
        "colours": alarm.colours.split(),
        **{
            f"{name}_at": time and timezone.localtime(time).isoformat(timespec="seconds")
            for name, time in times.items()
        },
        "exported_by": by,
        "time_zone": timezone.get_current_timezone_name(),
        "box": alarm.box,
        "outline": alarm.outline,
        "recording": footage
        and {
            "name": footage.name,
            "sha256": footage.sha256,
            "since_s": alarm.since_s,
            "raised_s": alarm.raised_s,
        },
    }
