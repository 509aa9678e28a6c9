from pathlib import Path

import click

from surveil_site.commands import tidy_up_when_stopped


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Go ahead although this site has people or cameras.")
def restore(file: Path, replace: bool) -> None:
    """Load a backup into this site, on SQLite or PostgreSQL. It may be serving."""
    from rich.progress import Progress

    from surveil_site import running

    running.prepare()
    from analytics.maintenance import backups

    tidy_up_when_stopped()
    with Progress(transient=True) as progress:
        aside = backups.restore(file, replace, progress)
    click.echo(f"Restored {file}. Everybody has to sign in again.")
    if aside:
        click.echo(
            f"Uploads that the backup does not know are now in {aside}. Delete them when you are sure."
        )
