from pathlib import Path

import click

from surveil_site.commands import tidy_up_when_stopped


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--no-media", is_flag=True, help="Leave out uploaded footage and alarm clips.")
def backup(file: Path, no_media: bool) -> None:
    """Write the whole site to one zip file. It may be serving."""
    from rich.progress import Progress

    from surveil_site import running

    running.prepare()
    from django.conf import settings

    from analytics.maintenance import backups

    if backups.is_empty():
        # A scheduled backup with the wrong environment would replace a good file by an empty one.
        raise click.ClickException(
            f"The site in {settings.DATA_DIR} is empty. Check SURVEIL_DATA_DIR and DATABASE_URL."
        )
    tidy_up_when_stopped()
    with Progress(transient=True) as progress:
        backups.write(file, not no_media, progress)
    click.echo(
        f"Wrote {file} ({file.stat().st_size / 10**6:,.1f} MB). It holds the secret key: keep it private."
    )
