"""The inventory's `firmware_` variables."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from smmlab.core.boards import Board, find_board
from smmlab.core.errors import UsageError
from smmlab.core.inventory import Variables, by_kind, variable
from smmlab.core.monitor_settings import MonitorMode
from smmlab.core.places import CONTROLLER, Lab
from smmlab.firmware import build_rom
from smmlab.firmware.flavours import check_flavour
from smmlab.firmware.rom.image import INTEGRITY_MONITOR, INTEGRITY_REFUSE, LASTING_KEY, SLEEP_GUARD
from smmlab.firmware.server import USUAL_WORD_BITS

_CHOICES = "coreboot or libreboot, which replace its firmware, or stock, which leaves it alone"
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else str(value))]
_Choice = Annotated[bool | None, BeforeValidator(lambda value: None if value == "" else value)]


class FirmwareSettings(Variables):
    """Build a host's firmware into firmware-builds/out"""

    firmware_board: _Text = variable(
        by_kind("board"), "A shipped board, or a folder under the lab's boards/."
    )
    firmware_source: _Text = variable(
        by_kind("firmware_source"),
        "coreboot, libreboot or stock. A laptop must state it.",
    )
    firmware_size: _Text = variable("", "In MiB, as 8, 8M or 8MiB. Empty means the board's usual.")
    firmware_lbmk: _Text = variable(
        "", "Libreboot's lbmk, as a git URL or a path from the lab. Empty means the pinned one."
    )
    firmware_flavour: _Text = variable("", "A special build, from firmware-builds/flavours.")
    firmware_word_bits: _Text = variable(
        "", "Of the signer in SMM, 32 or 64. Empty means 64 for a VM and 32 for a laptop."
    )
    firmware_lock: _Choice = variable(
        "", "Whether a laptop locks its flash. Empty means true, unless flashed from inside."
    )
    key_lifetime: Literal["boot", "machine"] = variable(
        "boot", "The key in SMM is new at each boot, or lasts as long as the TPM and the firmware."
    )
    sleep_guard: bool = variable(
        False, "Whether the key in SMM leaves memory while the host sleeps. It needs a TPM 2.0."
    )
    flash_programmer: _Text = ""  # FlashSettings declares it
    vm_tpm: bool = True  # VmSettings declares it
    integrity_monitor: MonitorMode = "off"  # MonitorSettings declares it

    @property
    def board(self) -> Board:
        return find_board(self.firmware_board)

    @property
    def is_stock(self) -> bool:
        return self.firmware_source == "stock"

    @property
    def is_flashed_from_inside(self) -> bool:
        return self.flash_programmer.partition(":")[0] == "internal"

    @property
    def wants_lock(self) -> bool:
        if self.firmware_lock is None:
            return not self.is_flashed_from_inside
        return self.firmware_lock

    @property
    def has_lasting_key(self) -> bool:
        return self.key_lifetime == "machine"

    def server_word_bits(self, *, has_enclave: bool) -> int:
        """The firmware's, so that only their walls tell the modes apart."""
        if not has_enclave:
            return USUAL_WORD_BITS
        return build_rom.signer_word_bits(self.board, self.firmware_word_bits)

    def check(self, host: str, check_board: Callable[[str, Board], None]) -> None:
        source = self.firmware_source
        if not source:
            raise UsageError(f"{host} must state its firmware_source in the inventory: {_CHOICES}")
        if not self.is_stock and source not in build_rom.BUILT_SOURCES:
            raise UsageError(f"{host} has firmware_source {source!r}. Choose {_CHOICES}")
        if self.has_lasting_key and (lack := self._lack_for_lasting_key()):
            raise UsageError(
                f"{host} has key_lifetime=machine, which needs a TPM 2.0 and a locked flash, "
                f"but {lack}"
            )
        if self.sleep_guard and (lack := self._lack_for_sleep_guard()):
            raise UsageError(f"{host} has sleep_guard=true, {lack}")
        if self.integrity_monitor != "off" and source != "coreboot":
            raise UsageError(
                f"{host} has integrity_monitor={self.integrity_monitor}, which needs "
                f"firmware_source=coreboot, not {source}"
            )
        if self.is_stock and not self.firmware_board:
            return
        if host != CONTROLLER:  # which builds for any board, as it is never flashed
            check_board(host, self.board)
        build_rom.chip_size(self.board, self.firmware_size)
        check_flavour(self.board, source, self.firmware_flavour)
        build_rom.signer_word_bits(self.board, self.firmware_word_bits)
        if not self.is_stock:
            build_rom.check_source(self.board, source)
            self._check_lock(host)

    def _lack_of_tpm(self) -> str | None:
        if self.is_stock:
            return "it keeps its stock firmware, which has no enclave"
        if self.firmware_source != "coreboot" or not self.board.measures_into_tpm2:
            return f"this firmware for a {self.board.title} measures itself into no TPM 2.0"
        return "it has vm_tpm=false" if self.board.emulated and not self.vm_tpm else None

    def _lack_for_lasting_key(self) -> str | None:
        if lack := self._lack_of_tpm():
            return lack
        if not (self.board.emulated or (self.board.can_lock_flash and self.wants_lock)):
            return "root could flash firmware that gets the same key. See firmware_lock"
        return None

    def _lack_for_sleep_guard(self) -> str | None:
        if lack := self._lack_of_tpm():
            return f"which needs a TPM 2.0, but {lack}"
        if self.has_lasting_key:
            return "but with key_lifetime=machine a reboot would bring a deleted key back"
        return None if self.board.emulated else "but the lab can wake only a VM"

    def _check_lock(self, host: str) -> None:
        if not self.firmware_lock or self.board.emulated:  # a VM's chip is always read-only
            return
        if not self.board.can_lock_flash:
            raise UsageError(
                f"{host} has firmware_lock=true, but the lab cannot lock a {self.board.title}'s "
                "flash"
            )
        if self.is_flashed_from_inside:
            raise UsageError(
                f"{host} has firmware_lock=true, which would stop flash_programmer=internal from "
                "ever writing it again. Flash it with a clip, or leave firmware_lock out"
            )

    def install(self, lab: Lab, variant: str = "") -> build_rom.Firmware:
        """The settings must have passed `check`. A variant gets a folder of its own."""
        choices = replace(self._choices, variant=variant)
        return build_rom.install_firmware(lab, choices, self.firmware_lbmk)

    def installed(self, lab: Lab) -> build_rom.Firmware | None:
        """The lab's copy, if it is whole and is what the sources give now."""
        return build_rom.installed_firmware(lab, self._choices)

    def manifest_file(self, lab: Lab) -> Path:
        """Where this firmware's manifest is, once it has been built."""
        return self._choices.folder(lab) / "manifest.json"

    def build_ids(self, lab: Lab) -> list[str]:
        return self._choices.build_ids(lab)

    @property
    def _choices(self) -> build_rom.RomChoices:
        size = build_rom.chip_size(self.board, self.firmware_size)
        bits = build_rom.signer_word_bits(self.board, self.firmware_word_bits)
        source, flavour = self.firmware_source, self.firmware_flavour
        wanted = {
            LASTING_KEY: self.has_lasting_key,
            INTEGRITY_MONITOR: self.integrity_monitor != "off",
            INTEGRITY_REFUSE: self.integrity_monitor == "refuse",
            SLEEP_GUARD: self.sleep_guard,
        }
        features = tuple(name for name in wanted if wanted[name])
        return build_rom.RomChoices(
            self.board, size, source, flavour, bits, self.wants_lock, features
        )
