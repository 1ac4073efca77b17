"""The lookup behind `lab_become`."""

import multiprocessing
from collections.abc import Mapping
from typing import Any

from ansible.plugins.lookup import LookupBase

from smmlab.ansible.connection import login_to


class NeedsBecome(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Mapping[str, Any], **_: Any) -> list[bool]:
        if multiprocessing.parent_process() is None:
            return [False]  # Ansible is reading an include. It asks again for each included task
        delegates = variables.get("ansible_delegated_vars") or [variables["inventory_hostname"]]
        return [not login_to(next(iter(delegates))).is_root()]
