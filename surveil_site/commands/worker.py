import click


@click.command()
@click.option(
    "--queue",
    "queues",
    multiple=True,
    type=click.Choice(["control", "batch", "live"]),
    help="Work only on this queue; may be repeated. The clock (beat) runs with control.",
)
def worker(queues: tuple[str, ...]) -> None:
    """Run only the analysis, for a site on Redis and PostgreSQL."""
    from surveil_site import running

    running.set_up_django()
    running.require_scaled()
    running.require_device()
    running.prepare()
    running.work(dict.fromkeys(queues) or running.QUEUES)
