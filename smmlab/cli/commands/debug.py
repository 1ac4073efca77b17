import sys
from functools import partial

import click

from smmlab.ansible.lab_lock import lock_lab
from smmlab.ansible.read_inventory import ask_ansible
from smmlab.ansible.request import Request
from smmlab.cli.ansible_flags import ansible_flags, inventory_flags
from smmlab.cli.on_host import HostThenWords
from smmlab.cli.options import wait_option
from smmlab.cli.run_playbook import finish, play
from smmlab.core.places import Lab


@click.command(cls=HostThenWords)
@click.argument("host", default="")
@click.argument("words", metavar="[-- GDB_ARGUMENTS]", nargs=-1)
@wait_option
@inventory_flags
@click.pass_obj
def command(lab: Lab, host: str, words: tuple[str, ...], wait: float) -> None:
    """Attach GDB to a VM's SMI handler. A lab with one host needs no HOST.

    In GDB, `sign` asks the enclave for a signature and continues. The VM runs on when GDB ends,
    and the command exits with GDB's status.

    Example: smmlab debug vm1 -- -ex 'break enclave_key_sign' -ex sign
    """
    from smmlab.workflows.debug.session import debug_vm, require_on_controller  # slow for --help

    host = ask_ansible(lab, Request("debug", ansible_flags(), host))
    with lock_lab(lab, wait=wait, exclusive=True):
        require_on_controller(lab, host)
        finish(play(lab, "lease", {}, limit=host, quiet=True))
        sys.exit(debug_vm(lab, host, words, partial(click.echo, err=True)))
