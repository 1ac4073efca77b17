"""Installs Debian packages in a VM, which has no network: the controller fetches them."""

from smmlab.ansible.action import LabAction, Result


class ActionModule(LabAction):
    def step(self, names: list[str]) -> Result:
        self.host.install_packages(names)
        return {"changed": True}
