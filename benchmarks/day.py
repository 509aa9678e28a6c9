"""Memory over a simulated day of one live camera: python -m benchmarks.day

Two minutes of a generated scene, in which people pass and a bag is left and fetched, are repeated for a day
through the decoder, the recorder and the live analysis with its checkpoints, as fast as they go.
"""

import os
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click

from analytics.video.connections import Arrival
from analytics.video.decoding import Decoder
from analytics.video.frame import Frame
from analytics.video.reading import Reader
from analytics.vision.records import AlarmRecord, Track
from analytics.vision.settings import Settings
from tests.analysis.live.scenes import bag_left
from tests.analysis.live.sessions import Watch

LAP = 120  # seconds


def megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def lap(video, start, watch):
    recorder = watch.video.recorder
    with closing(Reader(video)) as reader:
        decoder = Decoder(reader.stream)
        for packet in reader.packets():
            t = start + float(packet.pts * packet.time_base)
            recorder.add(reader.stream, Arrival(packet, t, None, 0))
            watch.push(
                Frame(0, t, (it.source.width, it.source.height), it.source) for it in decoder.decode(packet)
            )
            if packet.is_keyframe:
                yield from watch.session.next_update().results.records
        recorder.cut()
    for path in [*video.parent.glob("*.npz"), *video.parent.glob("0*"), *video.parent.glob("*/*.mkv")]:
        path.unlink()


@click.command()
@click.option("--rate", default=2, show_default=True, help="Frames a second.")
@click.option("--hours", default=24, show_default=True)
def main(rate, hours):
    scene = replace(bag_left(20, LAP, passing=range(30, 110, 10), fetched=85), rate=rate)
    found = Counter()
    print("| Hours | Tracks | Alarms | Resident MB |\n|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        video = scene.write(Path(folder, "lap.mp4"))
        watch = Watch(Path(folder), Settings())
        for end in range(LAP, 3600 * hours + 1, LAP):
            watch.scheduler._trimmed -= LAP  # its clock is the real one
            records = list(lap(video, end - LAP, watch))
            found[Track] += len({it.id for it in records if isinstance(it, Track)})
            found[AlarmRecord] += sum(isinstance(it, AlarmRecord) and it.cleared is None for it in records)
            if end / 3600 in (1, 6, 12, 18, 24):
                print(
                    f"| {end // 3600} | {found[Track]} | {found[AlarmRecord]} | {megabytes():.0f} |",
                    flush=True,
                )
    print(f"\n320 x 240 at {rate} frames a second, with one bag left every two minutes.")


if __name__ == "__main__":
    main()
