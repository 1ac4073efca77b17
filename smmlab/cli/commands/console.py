import click

from smmlab.cli.ansible_flags import inventory_flags
from smmlab.cli.on_host import exec_for_host
from smmlab.core.places import Lab


@click.command()
@click.argument("host", default="")
@inventory_flags
@click.pass_obj
def command(lab: Lab, host: str) -> None:
    """Show a host's serial console. A lab with one host needs no HOST.

    For a VM, it prints all since the last start, and on a terminal goes on until Ctrl-C.
    For any other host, it runs the host's power_console_command.

    Example: smmlab console vm1
    """
    exec_for_host(lab, "console", host, ())
