import json
import sys
from dataclasses import asdict

import click

from smmlab.cli.ansible_flags import ansible_flags, inventory_flags
from smmlab.cli.options import json_option
from smmlab.core.places import Lab

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@click.command()
@json_option
@inventory_flags
@click.pass_obj
def command(lab: Lab, as_json: bool) -> None:
    """Check this machine and the inventory, and say how to fix each fault.

    It changes nothing and contacts no host. It exits 1 if there is a fault.

    Example: smmlab doctor
    """
    from smmlab.workflows.doctor.all_checks import run_checks  # it loads most of the lab

    findings = run_checks(lab, ansible_flags())
    if as_json:
        click.echo(json.dumps([asdict(each) for each in findings], indent=2))
    else:
        for each in findings:
            state = click.style(f"{each.state:<7}", fg=_COLOURS[each.state])
            click.echo(f"{state}{each.topic:<12}{each.detail}")
            if each.fix:
                click.echo(f"{'':<19}fix: {each.fix}")
    sys.exit(1 if any(each.state == "fault" for each in findings) else 0)
