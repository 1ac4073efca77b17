"""Writes a laptop's disk image into the lab's state. It never contacts the laptop."""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.connection import login_to
from smmlab.provision.laptop.image import write_image
from smmlab.provision.laptop.network import NetworkSettings


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, network: Annotated[NetworkSettings, "The laptop's wired network."]) -> Result:
        self.host.require(self.host.kind.is_laptop, "set up as a laptop")
        if self._task.check_mode:
            network.networkd_file()  # refuses an address that cannot work
            return would("write its disk image")
        name = self.host.name
        image = write_image(self.lab, login_to(name).route(), network)
        return {"changed": True, "answer": {"images": {"host": name, "path": str(image)}}}
