"""Replacing a chip's contents, so that every outcome leaves a way back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from smmlab.core.errors import BootError, LabError
from smmlab.firmware.rom.image import Image
from smmlab.hosts.facts import Facts
from smmlab.provision.flash.backups import (
    UNKNOWN_HOST,
    keep_second_copies,
    load_backup,
    store_backup,
)
from smmlab.provision.flash.chip_write import (
    put_back,
    read_twice,
    uninterrupted,
    write_and_read_back,
)
from smmlab.provision.flash.confirm import confirm_firmware
from smmlab.provision.flash.ownership import fingerprint, identifiers
from smmlab.provision.flash.programmer import Programmer
from smmlab.provision.flash.record import Journal, Write
from smmlab.provision.flash.recovery import recovery_steps
from smmlab.provision.flash.routes import Route


class FlashError(LabError):
    """A write, or the boot after it, failed in a way that the next host could share."""


class RolledBackError(FlashError):
    """The new firmware did not start, and the host is up again on what it had."""


@dataclass
class Transaction:
    route: Route
    programmer: Programmer
    journal: Journal
    rollback_backup: Path
    rescue: Callable[[], Route | None]

    def write(self, image: Image) -> None:
        """On a failure the backup is put back, and the host is neither booted nor rebooted."""
        host = self.route.host
        self.programmer.stage(image)
        with uninterrupted(host.lab):
            self._begin(image)
            host.say("writing; do not cut the power or move the clip")
            try:
                write_and_read_back(self.programmer, image, host.say)
            except LabError as error:
                cause = f"the write failed: {error}"
                # Nobody was asked to move the clip, and a half-written chip can hold anything.
                self._put_back(cause)
                raise FlashError(
                    f"{cause}\nThe chip holds {self.rollback_backup.name}, verified"
                ) from None
            self.note_verified(image)
        host.say("written, and read back equal")

    def note_verified(self, image: Image) -> None:
        self._note_whole(image, self._write_of(image, verified=True))

    def _note_whole(self, image: Image, unconfirmed: Write | None) -> None:
        self.journal.update(
            unconfirmed=unconfirmed, holds=identifiers(image), broken=None, damaged=False
        )
        self.route.after_verified_write()

    def start(self, image: Image) -> Facts:
        """Power-cycle onto the image, or else return to the backup."""
        written = self._write_of(image, verified=True)
        try:
            facts = self.route.power_cycle()
            confirm_firmware(self.route.host, facts, written)
        except BootError as error:
            former = load_backup(self.rollback_backup)
            if former == image:
                self.journal.update(unconfirmed=None)
                raise
            if not former.has_reset_vector:
                raise FlashError(
                    f"the new firmware did not start: {error}\nIt stays on the chip, as what that "
                    "held before cannot start at all. `restore --list` shows any other backups"
                ) from None
            self._roll_back(image, f"the new firmware did not start: {error}")
        self.journal.update(unconfirmed=None, booted_build=facts.build_id)
        return facts

    def _begin(self, image: Image) -> None:
        self.journal.update(
            unconfirmed=self._write_of(image, verified=False),
            holds=[*self.journal.record.holds, *identifiers(image)],
            booted_build=None,
        )
        self.route.switch.hold("its chip may be half written. Run `flash` again, or `restore`")

    def _write_of(self, image: Image, *, verified: bool) -> Write:
        return Write(
            build_id=image.build_id,
            enclave_hash=image.enclave_hash,
            boot_id=self.route.boot_id,
            verified=verified,
            programmer=self.route.programmer_name,
        )

    def _roll_back(self, written: Image, cause: str) -> NoReturn:
        host = self.route.host
        host.say("the new firmware did not start; putting the backup back")
        try:
            if self.route.internal and not self.route.switch.look():
                self.route = self._rescue_route()
            self.programmer = self.route.reach(confirmed=False)
            self.programmer.identify()
            present = read_twice(self.programmer)
        except LabError as error:
            self._give_up(f"{cause}\nIts chip is out of reach: {error}", still_running=False)
        if fingerprint(present) != fingerprint(written):
            self._refuse_other_chip(present, cause)
        with uninterrupted(host.lab):
            self._put_back(cause)
        undone = f"{cause}\nThe backup was put back and verified"
        try:
            facts = self.route.power_cycle()
        except LabError as error:
            if isinstance(error, BootError) and self.route.switch.may_stay_off:
                raise FlashError(
                    f"{host.name} is silent on its backup too, so the new firmware may be good. "
                    f"The backup was put back and verified, and {error}"
                ) from None
            # A FlashError keeps the remaining hosts from being flashed.
            failure = FlashError if host.flashing.any_failure_stops_others else LabError
            raise failure(f"{undone}, but the fault may lie elsewhere: {error}") from None
        self.journal.update(booted_build=facts.build_id)
        raise RolledBackError(f"{undone}, and {host.name} is up again on {facts.firmware_version}")

    def _refuse_other_chip(self, present: Image, cause: str) -> NoReturn:
        host = self.route.host
        cause += (
            "\nThe chip does not hold what was just written, so it was left alone: "
            "is the clip loose, or on another laptop?"
        )
        if not present.is_blank:
            self.journal.update(rejected=fingerprint(present))
            try:
                stored = store_backup(host.lab, UNKNOWN_HOST, present)
                cause += f" What it holds is in {stored}"
                if host.flashing.needs_second_backups:
                    keep_second_copies(host.lab, [stored], host.say)
            except LabError as error:
                cause += f"\n{error}"
        self._give_up(cause, still_running=self.route.internal)

    def _rescue_route(self) -> Route:
        route = self.rescue()
        if route is None:
            raise LabError("it has no flash_rescue_programmer")
        return route

    def _put_back(self, cause: str) -> None:
        try:
            former = load_backup(self.rollback_backup)
            self._begin(former)
            put_back(self.programmer, former, self.route.host.say)
        except LabError as error:
            cause = f"{cause}\nPutting the backup back failed too: {error}"
            self._give_up(cause, still_running=self.route.internal)
        self._note_whole(former, None)

    def _give_up(self, cause: str, *, still_running: bool) -> NoReturn:
        host = self.route.host
        steps = recovery_steps(host, self.rollback_backup, still_running=still_running)
        self.journal.update(broken=f"{cause}\n{steps}")
        raise FlashError(f"{host.name} is marked broken: {cause}\n{steps}")
