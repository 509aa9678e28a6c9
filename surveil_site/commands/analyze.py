import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import click

from analytics.core.errors import InputError
from analytics.core.folders import data_folder
from analytics.vision.settings import Settings
from surveil_site.commands import tidy_up_when_stopped

COMPILING = "Compiling the analysis for this machine. That is done once, and takes up to a minute."


@click.command()
@click.argument("videos", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--out", required=True, metavar="DIR", type=Path, help="The folder for the results.")
@click.option("--masks", is_flag=True, help="Also write masks.mkv. Implies --every-frame.")
@click.option("--every-frame", is_flag=True, help="Analyse every frame, not up to ten a second.")
@click.option(
    "--static-after",
    default=Settings.static_after,
    show_default=True,
    metavar="SECONDS",
    help="The wait before a left or taken object raises an alarm.",
)
@click.option(
    "--rate", type=float, metavar="FPS", help="The frame rate, for a file with none or a wrong one."
)
@click.option(
    "--analysis-size",
    default=Settings.analysis_size,
    show_default=True,
    metavar="PIXELS",
    help="The most that the picture's longer side is analysed at.",
)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True)
def analyze(
    videos: tuple[Path, ...],
    out: Path,
    masks: bool,
    every_frame: bool,
    rate: float | None,
    device: str,
    **tuning: Any,
) -> None:
    """Find the tracks and alarms in a video file, or in several files, a folder or a zip as one recording."""
    from analytics.video.playlist import Playlist
    from analytics.vision.detection import model
    from analytics.vision.pipeline import Pipeline
    from analytics.vision.report import write_report

    tidy_up_when_stopped()
    settings, every_frame = Settings(**tuning), every_frame or masks
    needed = (None, None) if every_frame else (settings.analysis_rate, settings.analysis_size)
    with closing(Playlist(videos, rate, *needed)) as source:
        model.download(data_folder(), wait=True)
        status, detector = model.status(data_folder()), model.load(data_folder())
        if status.state == model.State.BROKEN:
            raise InputError(status.message)
        pipeline = Pipeline(
            settings, every_frame=every_frame, device=device, detector=detector, thumbnails=False
        )
        try:
            with _progress_bar() as progress:
                summary = write_report(source, pipeline, out, masks, progress, status)
        except OSError as error:
            raise InputError(f"The results cannot be written to {out}: {error.strerror}.") from None
    if status.state in (model.State.MISSING, model.State.DOWNLOADING):
        click.echo(f"Note: {status.message}", err=True)
    for warning in summary["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(
        "Analysed {frames} frames ({duration_s:.1f} s). Tracks: {tracks}. Alarms: {alarms}.".format(**summary)
    )


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    """On a terminal. The first run also has one for compiling."""
    from analytics.core import kernels

    say_once = cache(partial(click.echo, COMPILING, err=True))
    if not sys.stderr.isatty():
        with kernels.when_compiling(lambda _: say_once()):
            yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        compiling = bar.add_task("Compiling, once for this machine", total=1, visible=False)
        analysing = bar.add_task("Analysing", total=1)
        with kernels.when_compiling(lambda share: bar.update(compiling, completed=share, visible=True)):
            yield lambda share: bar.update(analysing, completed=share)
