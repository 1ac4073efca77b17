import json

import click
from rich.console import Console

from smmlab.cli import completion
from smmlab.cli.options import json_option
from smmlab.cli.set_aside import say_set_aside
from smmlab.core.places import Lab


@click.command()
@click.argument("a", shell_complete=completion.runs)
@click.argument("b", shell_complete=completion.runs)
@json_option
@click.pass_obj
def command(lab: Lab, a: str, b: str, as_json: bool) -> None:
    """Set two hosts, platforms or runs side by side, and list what else differs between them.

    Example: smmlab compare penryn modern
    """
    # SciPy is slow to load.
    from smmlab.report.analysis.comparison import compare
    from smmlab.report.terminal.compare import comparison_json, comparison_text

    say_set_aside(lab)
    pairs = compare(lab, a, b)
    if as_json:
        click.echo(json.dumps(comparison_json(pairs), indent=2))
    else:
        Console().print(comparison_text(pairs))
