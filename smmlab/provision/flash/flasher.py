"""What `up`, `flash` and `restore` do to one host."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from smmlab.core.boards import Board
from smmlab.core.errors import BootError, LabError, UsageError
from smmlab.core.packages import is_unattended_night
from smmlab.firmware.rom.gbe import mac_address
from smmlab.firmware.rom.image import LASTING_KEY, Image
from smmlab.hosts.facts import Facts
from smmlab.hosts.shell import Session
from smmlab.hosts.software import require_supported
from smmlab.power.kernel_arguments import refuse_under_vms
from smmlab.power.switch import Switch
from smmlab.provision.flash import backups, guards
from smmlab.provision.flash.chip_write import read_twice
from smmlab.provision.flash.confirm import confirm_firmware
from smmlab.provision.flash.disk_boot import check_disk_boots
from smmlab.provision.flash.lost_features import lost_features
from smmlab.provision.flash.ownership import check_not_another_hosts, identifiers
from smmlab.provision.flash.record import Journal
from smmlab.provision.flash.routes import Route, make_route
from smmlab.provision.flash.settings import FlashSettings
from smmlab.provision.flash.transaction import Transaction
from smmlab.provision.flash.vm_self_test import require_self_test

_KEY_CHANGES = (
    "its lasting key will change with its firmware, so clients that know the key must learn the "
    "new one. Only the present ROM, byte for byte, gives the present key again"
)


@dataclass(frozen=True)
class Flashed:
    changed: bool
    summary: str
    running: bool = True


def release_if_safe(switch: Switch, facts: Facts) -> None:
    """Lift the hold on a running host's power, unless it has half written its own chip."""
    record = Journal(switch.host.lab, switch.host.name).record
    written = record.unconfirmed
    if record.damaged:
        switch.host.say(str(record.broken))
    elif not written or written.verified or written.boot_id != facts.boot_id:
        switch.release()


class Flasher:
    def __init__(
        self,
        switch: Switch,
        board: Board,
        settings: FlashSettings,
        shell_on: Callable[[str], Session],
    ) -> None:
        switch.host.require(switch.host.kind.may_flash, "flashed")
        self._switch, self._host, self._board = switch, switch.host, board
        self._settings, self._shell_on = settings, shell_on
        self._rules = self._host.flashing
        self._journal = Journal(self._host.lab, self._host.name, self._host.say)

    def skip_if_current(self, rom: Image, *, own: bool, may_boot: bool) -> Flashed | None:
        """Returns an outcome if the host runs this build, or does once it is turned on.

        A user's `own` ROM may be an edited build that keeps its id, so only the chip can tell.
        """
        self._check_can_take(rom)
        facts = self._confirm_last_write()
        if own:
            return None
        expected = rom.build_id and self._journal.record.booted_build == rom.build_id
        boot = bool(may_boot and expected and not facts and self._rules.boots_to_show_its_build)
        if not self._runs(self._switch.boot() if boot else facts, rom):
            return None
        self._journal.update(booted_build=rom.build_id, has_lasting_key=LASTING_KEY in rom.features)
        try:  # a host that is never written again must not be left with one copy
            self._keep_second_copies(self._own_backups()[:1])
        except LabError as error:
            self._host.say(str(error))
        return Flashed(boot, f"runs build {rom.build_id}")

    def preview(self, rom: Image, *, own: bool, libreboot: bool, may_boot: bool) -> Flashed:
        """What `flash` would do. Touches neither the chip nor the power."""
        self._check_can_take(rom)
        facts = self._switch.look()
        if not own and self._runs(facts, rom):
            return Flashed(False, f"runs build {rom.build_id}, and would be left alone")
        last_ran = rom.build_id and self._journal.record.booted_build == rom.build_id
        if may_boot and last_ran and not (own or facts):
            return Flashed(True, f"would be turned on, and last ran build {rom.build_id}")
        route = self._route(rescue=False)
        self._check_host(route, facts, rom, libreboot=libreboot)
        return Flashed(True, self._plan(route, rom, restoring=False))

    def preview_unbuilt(self, build_ids: list[str]) -> Flashed:
        """As much of `preview` as needs no ROM, for one that would get one of these ids."""
        self._journal.refuse_if_broken()
        facts = self._switch.look()
        if facts and facts.build_id in build_ids and self._is_confirmed:
            return Flashed(False, f"runs build {facts.build_id}, and would be left alone")
        route = self._route(rescue=False)
        plan = f"would back up the chip and write build {build_ids[0]}, unless it holds that"
        plan += f", through {route.spec} on {route.flash_host.name}"
        return Flashed(True, "\n".join([plan, *self._key_change(None)]))

    def flash(self, rom: Image, *, libreboot: bool, clips: Path) -> Flashed:
        """`clips` is a folder for `Route.claim`, which the hosts of one command share."""
        route = self._route(rescue=False)
        facts = self._switch.look()
        self._journal.update(graphics=self._check_host(route, facts, rom, libreboot=libreboot))
        self._require_consent(route, rom, restoring=False)
        self._refuse_key_change_at_night(rom)
        self._require_self_test(rom)
        route.claim(clips)
        return self._replace(route, rom, facts, restoring=False)

    def require_consent_to_repeat(self, writes: int) -> None:
        """For a run that will call `flash` up to that many times."""
        refuse_under_vms(self._switch)
        route, name = self._route(rescue=False), self._host.name
        if route.needs_person and not self._host.prompt.is_interactive:
            raise UsageError(
                f"each write to {name} needs a person at its clip or its power, so it takes "
                "variants only from a terminal"
            )
        if self._rules.needs_consent and not self._has_consent:
            raise UsageError(
                f"{name} is not a VM, so nothing was done. This would write its chip up to "
                f"{writes} times, through {route.spec} on {route.flash_host.name}, and "
                "power-cycle it after each\nAdd --yes, or set flash_unattended=true"
            )
        if self._rules.needs_consent:
            self._host.say(f"its chip will be written up to {writes} times")

    @property
    def can_undo_failed_boot(self) -> bool:
        return not self._route(rescue=False).internal or self._rescue_route() is not None

    def check_beforehand(self, rom: Image, *, libreboot: bool) -> None:
        """The guards of `flash` that touch neither the chip nor the power."""
        self._check_can_take(rom)
        self._check_host(self._route(rescue=False), self._switch.look(), rom, libreboot=libreboot)
        self._require_self_test(rom)

    def _require_self_test(self, rom: Image) -> None:
        if rom.enclave_hash and self._rules.needs_self_test_in_vm:
            require_self_test(self._host, self._board, rom)

    @property
    def _has_consent(self) -> bool:
        return self._settings.flash_yes or self._settings.flash_unattended

    def restore(self, name: str, *, rescue: bool, preview: bool) -> Flashed:
        lab, host = self._host.lab, self._host.name
        name = name or self._journal.default_backup or ""
        first = None if name else backups.first_firmware(lab, host)
        if first:
            self._host.say(f"no write to it is on record, so its oldest backup is taken, {first}")
        elif not name and preview and not self._own_backups():
            return Flashed(False, "it has no backup, so nothing could be restored")
        elif not name:
            raise LabError(
                f"{host} has no backup that can start, or a wrong clock has left its first in "
                "doubt. `restore --list` shows them all, and `restore BACKUP` takes one"
            )
        image = backups.load_backup(backups.find_backup(lab, host, first or name, self._host.say))
        facts = self._switch.look() if preview else self._confirm_last_write()
        route = self._route(rescue=rescue)
        if route.internal and not facts:
            route = self._rescue_route() or route
        if preview:
            return Flashed(True, self._plan(route, image, restoring=True))
        self._require_consent(route, image, restoring=True)
        self._journal.end_variants()
        return self._replace(
            route, image, facts, restoring=True, despite_hold=rescue, default=first
        )

    def _replace(
        self,
        route: Route,
        rom: Image,
        facts: Facts | None,
        *,
        restoring: bool,
        despite_hold: bool = False,
        default: str | None = None,
    ) -> Flashed:
        """`default` is the backup that a plain `restore` must take again, if none is on record."""
        with self._switch.despite_hold() if despite_hold else nullcontext():
            programmer = route.reach(confirmed=self._settings.flash_yes)
        try:
            chip = programmer.identify()
            guards.check_size(rom, chip)
            present = read_twice(programmer)
            earlier = self._fallback()
            self._check_whose_chip(route, present, facts, earlier, restoring=restoring)
            rollback_backup = self._back_up(route, present, earlier, restoring=restoring)
            former = backups.load_backup(rollback_backup)
            image = rom if restoring else self._with_own_mac(rom, former)
            if image != present:
                if route.internal:
                    guards.check_chip_unlocked(self._host.name, chip, present)
                    guards.check_inside_layout(image, former, self._board)
                guards.check_writable(programmer, chip, self._host.say)
        except LabError:
            if facts and not route.internal and not route.needs_person:
                with suppress(LabError):
                    self._switch.boot()  # nothing was written, so leave it as it was found
            raise
        transaction = Transaction(
            route, programmer, self._journal, rollback_backup, self._rescue_route
        )
        if image != present:
            if not (restoring and self._journal.record.fallback):
                self._journal.update(fallback=default or rollback_backup.name)
            for loss in lost_features(image, former, self._board):
                self._host.say(f"you lose {loss}")
            if LASTING_KEY in former.features and image != former:
                self._host.say(_KEY_CHANGES)
            transaction.write(image)
        elif route.internal and facts and facts.build_id == image.build_id and self._is_confirmed:
            return Flashed(False, "the chip already holds this ROM")
        else:
            self._host.say("the chip already holds this ROM")
            transaction.note_verified(image)
        if route.needs_person and not self._host.prompt.is_interactive:
            how = "Shut it down" if route.internal else "Take the clip off, put its power back"
            due = f"a power cycle is due. {how}, turn it on, and run `smmlab up`"
            return Flashed(image != present, f"the chip is verified, and {due}", running=False)
        started = transaction.start(image)
        self._journal.update(has_lasting_key=LASTING_KEY in image.features)
        return Flashed(True, f"runs {started.firmware_version}")

    def _check_whose_chip(
        self,
        route: Route,
        present: Image,
        facts: Facts | None,
        earlier: Path | None,
        *,
        restoring: bool,
    ) -> None:
        confirmed = self._settings.flash_clip_on == self._host.name
        if restoring and (confirmed or self._settings.flash_over_unknown):
            return
        # A chipset reaches no chip but its own.
        if self._rules.takes_clip and not (confirmed or route.internal):
            running = facts.build_id if facts else None
            check_not_another_hosts(self._host, present, route.programmer_name, running)
        if restoring:
            guards.check_owns_backup(present, self._stored(), self._board)
        else:
            known = backups.load_backup(earlier) if earlier else next(self._stored(), None)
            guards.check_same_machine(present, None if confirmed else known, self._board)

    def _back_up(
        self, route: Route, present: Image, earlier: Path | None, *, restoring: bool
    ) -> Path:
        """Store what the chip holds, and return the backup that a failure must return to."""
        # Until the last write has booted, what came before it is the way back.
        written = self._journal.record.unconfirmed
        # A host that writes its own chip has booted it, and may not take an older layout.
        booted = written and written.verified and route.boot_id not in (None, written.boot_id)
        resuming = earlier if written and not booted else None
        if not restoring:
            doubt = guards.why_not_firmware(present, self._board)
            if (
                doubt
                and not (resuming and self._journal.half_written)
                and not self._settings.flash_over_unknown
            ):
                raise LabError(
                    f"what was read from the chip is not firmware: {doubt}. Reseat the clip. "
                    "If the chip is really new or damaged, set flash_over_unknown=true"
                )
        backups.copy_back_lost(self._host.lab, self._host.name)
        stored = backups.store_backup(self._host.lab, self._host.name, present)
        self._host.say(f"backed up as {stored.relative_to(self._host.lab.root)}")
        self._keep_second_copies(self._own_backups())
        if not present.is_blank:
            self._journal.update(holds=identifiers(present), rejected=None)
        return resuming or stored

    def _own_backups(self) -> list[Path]:
        return backups.backups_in(self._host.lab.backups / self._host.name)

    def _keep_second_copies(self, paths: list[Path]) -> None:
        if self._rules.needs_second_backups:
            backups.keep_second_copies(self._host.lab, paths, self._host.say)

    def _with_own_mac(self, rom: Image, former: Image) -> Image:
        if not self._board.has_descriptor:
            return rom
        for donor in chain([former], self._stored()):
            if mac := mac_address(donor.data):
                self._host.say(f"keeping its MAC address, {mac}")
                return guards.with_own_gbe(rom, donor)
        self._host.say(f"no backup has its MAC address, so it gets {mac_address(rom.data)}")
        return rom

    def _stored(self) -> Iterator[Image]:
        return backups.whole_backups(self._host.lab, self._host.name)

    def _confirm_last_write(self) -> Facts | None:
        """Look at the host, and note a power cycle that somebody has made since the last write."""
        facts, written = self._switch.look(), self._journal.record.unconfirmed
        if facts is None:
            return None
        release_if_safe(self._switch, facts)
        if written and written.verified and written.boot_id != facts.boot_id:
            try:
                confirm_firmware(self._host, facts, written)
                self._journal.update(unconfirmed=None, booted_build=facts.build_id)
            except BootError as error:
                self._host.say(str(error))
        return facts

    @property
    def _is_confirmed(self) -> bool:
        """Whether the last write, if any, is known to have booted."""
        return self._journal.record.unconfirmed is None and not self._journal.record.damaged

    def _runs(self, facts: Facts | None, rom: Image) -> bool:
        return bool(
            facts and rom.build_id and facts.build_id == rom.build_id and self._is_confirmed
        )

    def _fallback(self) -> Path | None:
        """The backup on record. If it is lost, the chip must still be mended."""
        name = self._journal.record.fallback
        if not name:
            return None
        try:
            return backups.find_backup(self._host.lab, self._host.name, name, self._host.say)
        except LabError as error:
            self._host.say(f"the last way back is lost: {error}")
            return None

    def _check_can_take(self, rom: Image) -> None:
        self._journal.refuse_if_broken()
        guards.check_rom(rom, self._board)

    def _check_host(
        self, route: Route, facts: Facts | None, rom: Image, *, libreboot: bool
    ) -> str | None:
        """Returns the maker of its graphics, where that matters and is known."""
        seen = None
        if route.internal:
            guards.check_stays_writable(self._host.name, rom)
        if facts:
            require_supported(self._host.name, facts)
            if route.internal:
                guards.check_running_host(self._host.name, facts, self._board)
                guards.check_running_build_unlocked(self._host, facts)
            elif facts.product.startswith("ThinkPad"):  # not every firmware names the model
                guards.check_model(self._host.name, facts, self._board)
            check_disk_boots(self._host, facts, rom)
            if self._board.needs_intel_graphics:
                seen = guards.running_graphics(self._host.shell)
        graphics = seen or self._journal.record.graphics
        if self._board.needs_intel_graphics:
            guards.check_graphics(self._host, graphics or self._settings.flash_graphics, libreboot)
        return graphics

    def _require_consent(self, route: Route, rom: Image, *, restoring: bool) -> None:
        if self._has_consent or not self._rules.needs_consent:
            return
        waiting = "Its last write has not been seen to boot: if it is off, turn it on. "
        plan = self._plan(route, rom, restoring=restoring)
        raise LabError(
            f"{self._host.name} is not a VM, so nothing was done. This {plan}\n"
            f"{'' if self._is_confirmed else waiting}Add --yes, or set flash_unattended=true"
        )

    def _plan(self, route: Route, rom: Image, *, restoring: bool) -> str:
        what = backups.describe(rom, with_mac=restoring)
        if self._board.has_descriptor and not restoring:
            what += ", with the laptop's own MAC address"
        lines = [
            f"would back up the chip and write {what}, unless it holds that, "
            f"through {route.spec} on {route.flash_host.name}; and then power-cycle it"
        ]
        lines += [f"you would lose {loss}" for loss in lost_features(rom, None, self._board)]
        return "\n".join([*lines, *self._key_change(rom)])

    def _key_change(self, rom: Image | None) -> list[str]:
        """By the lab's record, as the chip has not been read."""
        record = self._journal.record
        stays = rom and rom.build_id == record.booted_build
        return [_KEY_CHANGES] if record.has_lasting_key and not stays else []

    def _refuse_key_change_at_night(self, rom: Image) -> None:
        """A run's variants give the key back when they end."""
        is_allowed = self._has_consent or self._journal.record.before_variants
        if is_unattended_night() and self._key_change(rom) and not is_allowed:
            raise LabError(
                f"{self._host.name} was not flashed, as {_KEY_CHANGES}. Run `smmlab up`, or set "
                "flash_unattended=true"
            )

    def _route(self, *, rescue: bool) -> Route:
        return make_route(self._switch, self._board, self._settings, self._shell_on, rescue=rescue)

    def _rescue_route(self) -> Route | None:
        return self._route(rescue=True) if self._settings.flash_rescue_programmer else None
