import shlex

import click

from smmlab.cli.options import ansible_options
from smmlab.cli.run_playbook import finish, play
from smmlab.core.errors import UsageError
from smmlab.core.host_kinds import group_list
from smmlab.core.places import Lab
from smmlab.provision.laptop.login import login_config


@click.command()
@click.argument("host")
@ansible_options
@click.pass_obj
def command(lab: Lab, host: str, verbose: int) -> None:
    """Make a bootable disk image for a laptop, ready for the lab. No device is written.

    Example: smmlab image x200a
    """
    if not host:
        raise UsageError("name the laptop to make an image for")
    outcome = play(lab, "image", {}, needs_hosts=False, limit=host, verbose=verbose)
    for image in outcome.answers.get("images", []):
        name, path = image["host"], image["path"]
        login = shlex.join(["ssh", "-F", str(login_config(lab, name)), name])
        click.echo(
            f"\nThe image is {path}\n"
            f"It holds {name}'s SSH host key, so keep it private.\n"
            "Find your disk or stick with lsblk. This erases everything on it:\n"
            f"  sudo dd if={shlex.quote(path)} of=/dev/DEVICE bs=4M conv=fsync status=progress\n"
            f"Boot {name} from it, then run `smmlab up`. To log in:\n  {login}"
        )
    finish(outcome)
    if not outcome.hosts:
        groups = group_list("is_laptop")
        raise UsageError(f"{host} is not a laptop in the group {groups} of {lab.inventory}")
