import click


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def web(host: str, port: int) -> None:
    """Serve only the pages and the API, for a site on Redis and PostgreSQL."""
    from surveil_site import running

    running.set_up_django()
    running.require_scaled()
    listener = running.listen(host, port)
    running.prepare()
    running.serve_web(listener)
