from pathlib import Path

import click

from surveil_site.commands import tidy_up_when_stopped


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Show how the files would be sorted, and add nothing.")
@click.option("--camera", metavar="NAME", help="Add all of them to this camera, which is made if need be.")
def import_(paths: tuple[Path, ...], dry_run: bool, camera: str | None) -> None:
    """Add folders, zips or files to the site, sorted into cameras. They are read in place."""
    from surveil_site import running

    running.prepare()
    from rich.console import Console
    from rich.progress import Progress

    from analytics.cameras import disk_import, imports

    tidy_up_when_stopped()
    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    with disk_import.planned(paths, camera, progress, dry_run) as plan:
        for line in disk_import.describe(plan, every_file=dry_run):
            click.echo(line)
        new = plan.files.exclude(group=None).count()
        if dry_run or not new:
            click.echo("Nothing was added." if new else "There is nothing new.")
            return
        imports.start(plan)
    click.echo(f"Files added: {new}. The site analyses them while it runs. Leave them where they are.")
