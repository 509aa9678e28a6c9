"""The `surveil` command. Each subcommand imports its libraries only when it runs, so `--help` is instant."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from analytics.errors import InputError
from surveil_site import commands


class Surveil(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Surveil)
@click.version_option(package_name="surveil-site")
def main() -> None:
    """Video analytics for fixed cameras."""


for module in pkgutil.iter_modules(commands.__path__):
    main.add_command(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))
