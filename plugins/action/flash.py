"""Puts a ROM on one host's chip, boots it, and confirms what it runs.

Run it for one host at a time. Once a host has failed, it writes no other host's chip.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from smmlab.ansible.action import Result
from smmlab.ansible.arguments import Firmware, Flash, Power
from smmlab.ansible.flash_action import FlashAction, clips_folder
from smmlab.core.errors import LabError, UsageError
from smmlab.hosts.flashed import note_rom
from smmlab.power.switch import Switch
from smmlab.provision.flash.first_failure import FirstFailure
from smmlab.provision.flash.flasher import Flashed, release_if_safe
from smmlab.provision.flash.rom_file import read_rom
from smmlab.provision.flash.transaction import FlashError
from smmlab.provision.outdated import note_flashed


class ActionModule(FlashAction):
    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> Result:
        """Around the whole step, so that a bad argument stops the other hosts too."""
        result: Result = {"failed": True}
        try:
            result = super().run(tmp, task_vars)
        finally:
            went_wrong = result.get("failed") or result.get("unreachable")
            if went_wrong and not (self._task.args.get("bring_up") or self._task.check_mode):
                self._stop_the_rest()
        return result

    def step(
        self,
        rom: Annotated[str, "A path from the lab directory. Empty means the host's own build."],
        firmware: Firmware,
        power: Power,
        flash: Flash,
        own: Annotated[bool, "The ROM is the user's, so its build id proves nothing."] = False,
        bring_up: Annotated[
            bool, "The host must end up running. A dead one stops no other."
        ] = False,
        may_build: Annotated[bool, "With no C(rom), build it unless the lab has it."] = True,
        failed_hosts: Annotated[tuple[str, ...], "Hosts that failed before this task."] = (),
    ) -> Result:
        switch = Switch(self.host, power)
        if firmware.is_stock:
            return _result(self._stock(switch, firmware.firmware_board, rom, bring_up), bring_up)
        flasher = self.flasher(switch, firmware, flash)
        path = self.lab.root / rom if rom else self._built_rom(firmware, may_build)
        if path is None:
            return _result(flasher.preview_unbuilt(firmware.build_ids(self.lab)), bring_up)
        image = read_rom(path)
        libreboot = firmware.firmware_source == "libreboot"
        if self._task.check_mode:
            plan = flasher.preview(image, own=own, libreboot=libreboot, may_boot=bring_up)
            return _result(plan, bring_up)
        done = flasher.skip_if_current(image, own=own, may_boot=bring_up)
        left_alone = done is not None
        if done is None:
            self._refuse_after_failure(() if bring_up else failed_hosts)
            try:
                done = flasher.flash(image, libreboot=libreboot, clips=clips_folder())
            except FlashError:
                self._stop_the_rest()
                raise
        note_flashed(self.host, firmware, image.build_id, own=own)
        note_rom(self.host, image, left_alone=left_alone)
        return _result(done, bring_up)

    def _built_rom(self, firmware: Firmware, may_build: bool) -> Path | None:
        """None under --check, if it has yet to be built."""
        firmware.check(self.host.name, self.host.check_board)
        if installed := firmware.installed(self.lab):
            return installed.rom
        if not may_build:
            raise UsageError(
                f"the lab has no ROM for {self.host.name} from today's sources. Do not skip the "
                "tag firmware, or skip the tag flash too"
            )
        return None if self._task.check_mode else firmware.install(self.lab).rom

    def _stop_the_rest(self) -> None:
        FirstFailure(clips_folder()).note(self.variables["inventory_hostname"])

    def _refuse_after_failure(self, failed_hosts: tuple[str, ...]) -> None:
        """A host that is busy has not failed: it is another command's."""
        failed = [name for name in failed_hosts if not self.lease_set.refusal(name)]
        if first := FirstFailure(clips_folder()).host:
            failed.append(first)
        if failed:
            raise LabError(f"not flashed, because {failed[0]} failed first")

    def _stock(self, switch: Switch, board: str, path: str, bring_up: bool) -> Flashed:
        if path:
            self.host.require(self.host.kind.may_flash, "flashed")
            raise LabError(f"{self.host.name} has firmware_source stock, so it is never flashed")
        if not bring_up:
            return Flashed(False, "stock firmware, left alone")
        found = switch.look()
        if self._task.check_mode:
            return Flashed(
                not found, "stock firmware, left alone" if found else "would be turned on"
            )
        facts = found or switch.boot()
        self.host.advise_on_group(board, facts)
        release_if_safe(switch, facts)  # it may have been under a clip, for `restore`
        return Flashed(not found, f"runs its stock firmware, {facts.firmware_version}")


def _result(done: Flashed, bring_up: bool) -> Result:
    if bring_up and not done.running:
        raise LabError(done.summary)
    return {"changed": done.changed, "msg": done.summary}
