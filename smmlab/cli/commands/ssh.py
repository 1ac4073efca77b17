import click

from smmlab.cli.ansible_flags import inventory_flags
from smmlab.cli.on_host import HostThenWords, exec_for_host
from smmlab.core.places import Lab


@click.command(cls=HostThenWords)
@click.argument("host", default="")
@click.argument("words", metavar="[-- COMMAND]", nargs=-1)
@inventory_flags
@click.pass_obj
def command(lab: Lab, host: str, words: tuple[str, ...]) -> None:
    """Log in to a host, or run a command there. A lab with one host needs no HOST.

    It takes no lease, and exits with ssh's status.

    Example: smmlab ssh vm1 -- uname -r
    """
    exec_for_host(lab, "ssh", host, words)
