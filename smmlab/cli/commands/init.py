import shlex
from pathlib import Path

import click

from smmlab.core.errors import UsageError
from smmlab.core.files import write_atomically
from smmlab.core.inventory_setting import CONFIG_NAME
from smmlab.core.places import ASSETS, NEW_LAB, Lab
from smmlab.workflows.doctor import ansible_config

_NOT_FOR_GIT = "/state/\n/logs/\n/results/\n/backups/\n/firmware-builds/out/\n"
_SITE = """\
---
# `ansible-playbook site.yml` does what `smmlab up` does. Your own plays can go around it.
- name: Bring the lab up, measure it and report
  ansible.builtin.import_playbook: smmlab.lab.site
"""
_GROUP_VARIABLES = """\
---
# Variables for all of the lab's hosts, such as:
# server_workers: 2
"""


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--missing", is_flag=True, help="Add to a lab only the files that it lacks.")
@click.pass_obj
def command(current: Lab, directory: Path, missing: bool) -> None:
    """Make a new lab directory, which is an Ansible project with one VM in its inventory.

    No file that exists is changed.

    Example: smmlab init ~/lab
    """
    lab = Lab((current.root / directory).resolve())
    existed = lab.inventory.exists()
    if existed and not missing:
        raise UsageError(
            f"{lab.root} is already a lab directory, and was left as it is. "
            "--missing adds the files that it lacks"
        )
    is_ours_to_write = lab.root in lab.inventory.parents and lab.inventory.suffix in ("", ".ini")
    if not existed and not is_ours_to_write:
        raise UsageError(
            f"Ansible is set to use the inventory {lab.inventory}, which does not exist. "
            "Write it and run this again with --missing, or remove that setting"
        )
    absent = {path: text for path, text in _files(lab).items() if not _is_there(path)}
    for path, text in absent.items():
        write_atomically(path, text)
    names = [str(path.relative_to(lab.root)) for path in absent]
    if existed:
        click.echo(f"Added {', '.join(names)}." if names else "No file is missing.")
    else:
        click.echo(f"Made {lab.inventory}. Next: smmlab -C {shlex.quote(str(lab.root))} up")
    if CONFIG_NAME in names and (own := Path.home() / ".ansible.cfg").exists():
        click.echo(f"There, {CONFIG_NAME} takes the place of {own}. Copy over what you need.")
    for gap in ansible_config.findings(lab):
        click.echo(f"Your {gap.detail}.\n  fix: {gap.fix}")


def _files(lab: Lab) -> dict[Path, str]:
    """The inventory comes last, as it is what makes the folder a lab."""
    schema = Path("experiments", "schema.json")
    inventory = lab.inventory.name if lab.inventory.parent == lab.root else "inventory.ini"
    config = (NEW_LAB / CONFIG_NAME).read_text().replace("inventory.ini", inventory)
    return {
        lab.root / schema: (ASSETS / schema).read_text(),
        lab.root / ".gitignore": _NOT_FOR_GIT,
        lab.root / CONFIG_NAME: config,
        lab.root / "site.yml": _SITE,
        lab.root / "group_vars" / "lab.yml": _GROUP_VARIABLES,
        lab.root / "host_vars" / ".gitkeep": "",
        lab.root / "roles" / ".gitkeep": "",
        lab.inventory: (NEW_LAB / "inventory.ini").read_text(),
    }


def _is_there(path: Path) -> bool:
    if path.name == ".gitkeep":
        return path.parent.exists()
    if path.parent.name == "group_vars":  # Ansible reads only one of lab, lab.yml and lab.yaml
        return any(path.parent.glob("lab.*")) or path.with_suffix("").exists()
    return path.exists()
