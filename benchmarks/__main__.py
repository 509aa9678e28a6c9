"""Runs the benchmarks and writes their tables into docs/benchmarks.md: python -m benchmarks DATA [NAME ...]

Each table replaces what stands between `<!-- NAME options -->` and `<!-- end -->` on that page.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
TABLE = re.compile(r"<!-- (?P<name>\w+)(?P<options>[^>]*) -->\n.*?<!-- end -->", re.DOTALL)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False))
@click.argument("names", nargs=-1)
def main(data: str, names: tuple[str, ...]) -> None:
    for table in TABLE.finditer(PAGE.read_text()):
        if names and table["name"] not in names:
            continue
        options = [data if option == "DATA" else option for option in shlex.split(table["options"])]
        command = [sys.executable, "-m", f"benchmarks.{table['name']}", *options]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
        click.echo(f"{table['name']}\n\n{printed}\n")
        opening = table[0].partition("\n")[0]
        PAGE.write_text(PAGE.read_text().replace(table[0], f"{opening}\n\n{printed}\n\n<!-- end -->"))


main()
