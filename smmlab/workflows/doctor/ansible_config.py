"""What a lab's own ansible.cfg lacks. Commands fill those gaps, but Ansible's programs do not."""

import os
from collections.abc import Iterator

from smmlab.core.inventory_setting import CONFIG_NAME, read_config
from smmlab.core.places import NEW_LAB, Lab
from smmlab.workflows.doctor.finding import Finding

_PLUGINS = (
    ("defaults", "transport", "smmlab.lab.ssh", "cannot reach a VM"),
    ("inventory", "enable_plugins", "smmlab.lab.groups", "may not know the group lab"),
)


def findings(lab: Lab) -> Iterator[Finding]:
    if not (path := lab.root / CONFIG_NAME).exists():
        return
    own, shipped = read_config(path), read_config(NEW_LAB / CONFIG_NAME)
    if not own.has_option("defaults", "inventory"):
        inventory = os.path.relpath(lab.inventory, lab.root)
        yield _note("an inventory", "needs -i", "defaults", f"inventory = {inventory}")
    for section, key, plugin, effect in _PLUGINS:
        if plugin not in own.get(section, key, fallback=""):
            yield _note(plugin, effect, section, f"{key} = {shipped.get(section, key)}")


def _note(lacked: str, effect: str, section: str, line: str) -> Finding:
    detail = f"{CONFIG_NAME} does not name {lacked}, so plain Ansible {effect}"
    return Finding("ansible", "note", detail, f"under [{section}], set {line}")
