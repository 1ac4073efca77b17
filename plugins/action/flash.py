"""Puts a ROM on one host's chip. The role runs it for one host at a time."""

from pathlib import Path

from smmlab.ansible.action import Result, scratch_folder
from smmlab.ansible.flash_action import FlashAction
from smmlab.core.errors import LabError
from smmlab.provision.flash.flasher import Flashed, release_if_safe
from smmlab.provision.flash.rom_file import read_rom
from smmlab.provision.flash.transaction import FlashError
from smmlab.provision.outdated import note_flashed
from smmlab.provision.tpm_quotes.flashed import note_rom


class ActionModule(FlashAction):
    def step(self, rom: str, own: bool, bring_up: bool) -> Result:
        """With `bring_up` the host must end up running, and a dead one stops no other."""
        try:
            done = self._flash(rom, own, bring_up)
        except Exception as error:
            stops_rest = isinstance(error, FlashError) or not (bring_up or self._task.check_mode)
            if stops_rest and not self._first_failure.exists():
                self._first_failure.write_text(self.host.name)
            raise
        if bring_up and not done.running:
            raise LabError(done.summary)
        return {"changed": done.changed, "msg": done.summary}

    @property
    def _first_failure(self) -> Path:
        """In a folder that lasts as long as this playbook, and that its workers share."""
        return scratch_folder() / "smmlab-flash-failed"

    def _flash(self, path: str, own: bool, bring_up: bool) -> Flashed:
        if self.firmware.is_stock:
            return self._stock(path, bring_up)
        flasher, rom = self.flasher(), read_rom(self.lab.root / path)
        libreboot = self.firmware.firmware_source == "libreboot"
        if self._task.check_mode:
            return flasher.preview(rom, own=own, libreboot=libreboot)
        done = flasher.skip_if_current(rom, own=own, may_boot=bring_up)
        left_alone = done is not None
        if done is None:
            if self._first_failure.exists():
                first = self._first_failure.read_text()
                raise LabError(f"not flashed, because {first} failed first")
            clips = self._first_failure.with_name("smmlab-clips")
            done = flasher.flash(rom, libreboot=libreboot, clips=clips)
        note_flashed(self.host, self.firmware, rom.build_id, own=own)
        note_rom(self.host, rom, left_alone=left_alone)
        return done

    def _stock(self, path: str, bring_up: bool) -> Flashed:
        if path:
            raise LabError(f"{self.host.name} has firmware_source stock, so it is never flashed")
        if not bring_up or self._task.check_mode:
            return Flashed(False, "stock firmware, left alone")
        found = self.switch.look()
        facts = found or self.switch.boot()
        release_if_safe(self.switch, facts)  # it may have been under a clip, for `restore`
        return Flashed(not found, f"runs its stock firmware, {facts.firmware_version}")
