"""Says what a flash host lacks, of what the lab can give it.

It returns `lacks_flashrom` and `can_turn_spi_on`. A machine that does not answer is passed over.
"""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Machine
from smmlab.core.errors import LabError
from smmlab.hosts.software import has_program
from smmlab.provision.flash.flash_host import absent_spi_device


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        host: Machine,
        programmer: Annotated[str, "As flashrom's -p takes it."],
        tool: Annotated[str, "The program that writes the chip."],
    ) -> Result:
        try:
            shell = self.shell_on(host, root=False)
            absent = absent_spi_device(shell, programmer)
            return {
                "lacks_flashrom": tool == "flashrom" and not has_program(shell, tool),
                "can_turn_spi_on": bool(absent and has_program(shell, "raspi-config")),
            }
        except LabError as error:  # it may not be needed, and the flash step fails if it is
            nothing = {"lacks_flashrom": False, "can_turn_spi_on": False}
            return {**nothing, "msg": f"{host} is passed over: {error}"}
