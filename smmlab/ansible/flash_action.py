"""The base of the action plugins that write to a chip."""

from functools import partial
from pathlib import Path

from smmlab.ansible.action import LabAction, scratch_folder
from smmlab.core.errors import UsageError
from smmlab.core.host_kinds import kind_of
from smmlab.firmware.build_rom import BUILT_SOURCES
from smmlab.firmware.settings import FirmwareSettings
from smmlab.power.switch import Switch
from smmlab.provision.flash.flasher import Flasher
from smmlab.provision.flash.settings import FlashSettings
from smmlab.provision.variants.install import VariantInstaller


def clips_folder() -> Path:
    return scratch_folder() / "smmlab-clips"


class FlashAction(LabAction):
    _supports_check_mode = True

    def flasher(self, switch: Switch, firmware: FirmwareSettings, flash: FlashSettings) -> Flasher:
        self.host.require(self.host.kind.may_flash, "flashed")
        self._refuse_own_chip(flash.flash_programmer, flash.flash_host)
        self._refuse_own_chip(flash.flash_rescue_programmer, flash.flash_rescue_host)
        board, source = firmware.board, firmware.firmware_source
        if source not in BUILT_SOURCES:
            raise UsageError(
                f"{self.host.name}'s chip is written only if its firmware_source in the inventory "
                f"is coreboot or libreboot, and it is {source or 'not stated'}"
            )
        self.host.check_board(self.host.name, board)
        return Flasher(switch, board, flash, lambda name: self.shell_on(name, root=True))

    def variant_installer(
        self, switch: Switch, firmware: FirmwareSettings, flash: FlashSettings
    ) -> VariantInstaller:
        flasher = partial(self.flasher, switch, firmware, flash)
        return VariantInstaller(self.host, firmware, flasher, clips_folder())

    def _refuse_own_chip(self, programmer: str, machine: str) -> None:
        """The machine with the clip may be a host whose own firmware must be left alone."""
        kind = kind_of(self.variables["hostvars"].get(machine, {}).get("group_names", ()))
        if programmer.partition(":")[0] == "linux_mtd" and kind.is_lab_host and not kind.may_flash:
            never = kind.never(machine, "flashed")
            raise UsageError(f"{never}, and the programmer linux_mtd may reach its own chip")
