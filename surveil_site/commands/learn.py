from pathlib import Path

import click

from analytics.core.errors import InputError


@click.command()
@click.argument("tracks", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder for the results.")
@click.option("--classes", type=int, help="How many classes to make. Found from the tracks if not given.")
def learn(tracks: Path, out: Path, classes: int | None) -> None:
    """Learn activity classes from a table of tracks, and score how unusual each track is.

    TRACKS has the columns track_id, t, x and y, and optionally w and h; or it has boxes, or MOTChallenge
    rows. It may be gzipped. Labels are taken from an objects.csv beside it.
    """
    from rich.console import Console

    from analytics.learning.activities import Activities
    from analytics.learning.report import write_labels, write_report
    from analytics.learning.trackfile import read_labels, read_tracks

    with Console(stderr=True).status("Reading the tracks") as status:
        table = read_tracks(tracks)
        if (objects := tracks.with_name("objects.csv")).exists():
            try:
                table.paths.labels[:] = read_labels(objects, table.ids)
            except InputError as error:
                click.echo(f"{objects.name} was not used. {error}", err=True)
        status.update(f"Learning from {len(table.ids):,} tracks")
        model = Activities.learn(table.paths, classes)
        status.update(f"Classifying {len(table.ids):,} tracks")
        assessment = model.assess(table.paths)
        try:
            out.mkdir(parents=True, exist_ok=True)
            write_labels(out / "labels.csv", table, assessment)
            write_report(out / "report.html", tracks.name, table, model, assessment)
        except OSError as error:
            raise InputError(f"Cannot write to {out}: {error.strerror}.") from None
    click.echo(f"Tracks: {len(table.ids):,}. Classes: {len(model.tree.leaves)}. See {out / 'report.html'}")
