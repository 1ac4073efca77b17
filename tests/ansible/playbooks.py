"""Plain ansible-playbook on a lab, as a user starts it from a checkout."""

import json
import re

from smmlab.core.places import ASSETS
from tests.ansible.users_ansible import plain


def play(lab, *arguments, variables=None, **options):
    """A text that ends in .yml is one of the shipped playbooks."""
    names = [each for each in arguments if isinstance(each, str) and each.endswith(".yml")]
    given = [ASSETS / "playbooks" / each if each in names else each for each in arguments]
    extra = ["-e", json.dumps(variables or {}, default=str)]
    folder, inventory = ASSETS, lab.inventory
    if "," in str(inventory):  # as in the shared lab's path, and Ansible cannot take one
        folder, inventory = lab.root, inventory.name
    return plain(folder, "ansible-playbook", "-i", inventory, *extra, *given, **options)


def changes(output):
    """How many tasks changed something, by the last recap."""
    return sum(map(int, re.findall(r" changed=(\d+)", output.rpartition("PLAY RECAP")[2])))
