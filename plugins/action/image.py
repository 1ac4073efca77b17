"""Writes a laptop's disk image into the lab's state. It never contacts the laptop."""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.connection import ssh_target
from smmlab.provision.laptop.image import write_image
from smmlab.provision.laptop.network import NetworkSettings


class ActionModule(LabAction):
    def step(self, network: Annotated[NetworkSettings, "The laptop's wired network."]) -> Result:
        name = self.host.name
        target = ssh_target(name, self.variables["hostvars"][name])
        image = write_image(self.lab, target, network)
        return {"changed": True, "answer": {"images": {"host": name, "path": str(image)}}}
