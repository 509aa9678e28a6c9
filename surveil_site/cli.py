"""The `surveil` command. Each subcommand imports its libraries only when it runs, so `--help` is instant."""

import atexit
import gc
import os
import sys
from typing import Any

import click

from analytics.core.errors import InputError
from surveil_site.commands.analyze import analyze
from surveil_site.commands.backup import backup
from surveil_site.commands.import_ import import_
from surveil_site.commands.learn import learn
from surveil_site.commands.password import password
from surveil_site.commands.restore import restore
from surveil_site.commands.serve import serve
from surveil_site.commands.token import token
from surveil_site.commands.web import web
from surveil_site.commands.worker import worker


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
    if sys.platform == "win32":
        raise click.ClickException("Surveil runs on Linux. On Windows, use WSL: https://aka.ms/wslinstall")
    # Before NumPy loads: its pool of threads would only spin, since the arrays here are small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading Numba makes a great many lasting objects, and the collector would walk them again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


for command in (analyze, backup, import_, learn, password, restore, serve, token, web, worker):
    main.add_command(command)
