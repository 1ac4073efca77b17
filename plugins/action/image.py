"""Writes a laptop's disk image into the lab's state. It never contacts the laptop."""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.connection import login_to
from smmlab.provision.laptop.image import write_image
from smmlab.provision.laptop.network import NetworkSettings


class ActionModule(LabAction):
    def step(self, network: Annotated[NetworkSettings, "The laptop's wired network."]) -> Result:
        name = self.host.name
        image = write_image(self.lab, login_to(name).route(), network)
        return {"changed": True, "answer": {"images": {"host": name, "path": str(image)}}}
