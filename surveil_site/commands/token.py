import click


@click.command()
@click.argument("name")
@click.option(
    "--role", default="admin", show_default=True, type=click.Choice(["viewer", "operator", "admin"])
)
def token(name: str, role: str) -> None:
    """Print a new API token."""
    from surveil_site import running

    running.prepare()
    from analytics.accounts import tokens
    from analytics.models.accounts import Role

    click.echo(tokens.create(name, Role(role)))
