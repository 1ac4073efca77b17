import click

from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab


@click.command()
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=0,
    help="Listen on this port of 127.0.0.1. [default: any free one]",
)
@click.pass_obj
def command(lab: Lab, port: int) -> None:
    """Serve a page on which to define, start and watch studies.

    Its first line is the page's address, whose token is a login to this lab. Keep it to yourself.

    Example: smmlab web --port 8350
    """
    require_lab(lab)
    from smmlab.web.server import serve  # Flask and SciPy are slow to load

    def announce(address: str) -> None:
        click.echo(address)
        click.echo("Open that in a browser. Ctrl-C ends the page, but no run.", err=True)

    serve(lab, port, announce)
