import click


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--demo", is_flag=True, help="Add a generated site to look at.")
def serve(host: str, port: int, demo: bool) -> None:
    """Run the whole of Surveil in one process."""
    from surveil_site import running

    running.set_up_django()
    running.require_device()
    with running.claim_data_folder():
        listener = running.listen(host, port)
        running.prepare()
        running.tidy_after_last_run()
        if demo:
            from analytics.cameras.demo import start

            if not start():
                click.echo("The demo was removed from this site, so it stays away.")
        running.serve_web(listener, when_ready=lambda: running.start_workers(running.QUEUES))
