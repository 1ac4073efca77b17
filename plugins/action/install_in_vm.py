"""Installs Debian packages in a VM. As it has no network, the controller fetches them."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Packages


class ActionModule(LabAction):
    def step(self, names: Packages) -> Result:
        self.host.install_packages(names)
        return {"changed": True}
