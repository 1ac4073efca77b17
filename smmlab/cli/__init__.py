"""The command line. Each command is one module under `commands`."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path

import click

from smmlab import __version__
from smmlab.cli import commands
from smmlab.core.errors import LabError
from smmlab.core.extensions import use_lab
from smmlab.core.inventory_setting import anchor_variables
from smmlab.core.places import Lab
from smmlab.core.text import printable
from smmlab.results.damage import Damage, collected_damage


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Click would cut each summary off at the margin."""
        found = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        with formatter.section("Commands"):
            formatter.write_dl([(n, c.get_short_help_str(200)) for n, c in found.items() if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "directory",
    metavar="DIR",
    default=".",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The lab directory. [default: the current one]",
)
@click.version_option(__version__, prog_name="smmlab")
@click.pass_context
def smmlab(context: click.Context, directory: Path) -> None:
    """Keep a TLS key in System Management Mode, and measure what that costs.

    Start with `smmlab up`. Exit status: 0 all is well, 1 it found a problem, 2 it could not start.
    """
    if os.environ.get("NO_COLOR"):
        context.color = False
    anchor_variables()
    context.obj = Lab(directory.resolve())
    context.with_resource(use_lab(context.obj))
    context.with_resource(collected_damage(_show_damage))


def _show_damage(damage: Damage) -> None:
    click.secho(f"smmlab: {printable(str(damage))}", fg="yellow", err=True)


def main() -> None:
    try:
        smmlab(prog_name="smmlab")
    except LabError as error:
        click.echo(f"smmlab: {error}", err=True)
        sys.exit(error.exit_status)
    except OSError as error:
        click.echo(f"smmlab: {error}", err=True)
        sys.exit(1)
