"""The two ways to a chip, and what each asks of the host's power."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from smmlab.core.boards import Board
from smmlab.core.errors import BootError, LabError, UsageError
from smmlab.core.files import write_atomically
from smmlab.core.places import CONTROLLER
from smmlab.hosts.facts import Facts
from smmlab.hosts.shell import Session
from smmlab.power.switch import Switch
from smmlab.provision.flash import guards
from smmlab.provision.flash.flash_host import open_flash_host
from smmlab.provision.flash.programmer import Programmer
from smmlab.provision.flash.settings import FlashSettings

_CLIPPED = "a clip may be on its chip. Take that off, and turn it on yourself"


class Route(ABC):
    internal: bool
    boot_id: str | None = None  # of the system that does the writing, if that is the host's

    def __init__(
        self, switch: Switch, board: Board, settings: FlashSettings, spec: str, flash_host: Session
    ) -> None:
        self.switch, self.host, self.board = switch, switch.host, board
        self.settings, self.spec, self.flash_host = settings, spec, flash_host

    @property
    def programmer_name(self) -> str:
        """The same for all hosts that share a programmer."""
        return f"{self.flash_host.name} {self.spec}"

    @property
    @abstractmethod
    def needs_person(self) -> bool:
        """Whether a power cycle around this route needs a person."""

    @abstractmethod
    def reach(self, *, confirmed: bool) -> Programmer:
        """Make it safe to touch the chip. `confirmed`: the user has said that the host is off."""

    @abstractmethod
    def power_cycle(self) -> Facts: ...

    def claim(self, clips: Path) -> None:  # noqa: B027 (a chipset is its host's alone)
        """Note in that folder which host has the programmer, as the next may name it too."""

    def after_verified_write(self) -> None:
        self.switch.release()

    def _boot(self) -> Facts:
        """A laptop that was never turned on says nothing about its firmware."""
        name, prompt = self.host.name, self.host.prompt
        try:
            return self.switch.boot()
        except BootError:
            if not self.switch.may_stay_off:
                raise
            if not prompt.is_interactive:
                if self.switch.driver.is_on() is False:
                    raise LabError(
                        f"{name} is still off, so what is on its chip has not been tried. "
                        "Turn it on yourself, and run `smmlab up`"
                    ) from None
                raise
        prompt.confirm(f"{name} does not answer. If its power light is off, press its button.")
        return self.switch.boot()

    def _programmer(self) -> Programmer:
        tool = self.settings.flash_tool
        folder = open_flash_host(self.flash_host, self.host, tool, self.spec)
        return Programmer(self.flash_host, folder, tool, self.spec, self.settings.flash_chip)


class InternalRoute(Route):
    """The host's own chipset, while the host runs."""

    internal = True

    @property
    def needs_person(self) -> bool:
        return self.switch.driver.needs_person

    def reach(self, *, confirmed: bool) -> Programmer:
        facts = self.switch.boot()
        guards.check_running_host(self.host.name, facts, self.board)
        self.boot_id = facts.boot_id
        return self._programmer()

    def power_cycle(self) -> Facts:
        # A restart runs the new firmware too, and does not depend on being turned on again.
        if self.switch.may_stay_off:
            with suppress(BootError):
                return self.switch.reboot()
        self.switch.shut_down()
        return self._boot()


class ClipRoute(Route):
    """An external programmer, which would fight a powered chipset for the bus."""

    internal = False
    _must_be_moved = False

    @property
    def needs_person(self) -> bool:
        return not self.settings.flash_wired or self.switch.driver.is_on() is None

    def claim(self, clips: Path) -> None:
        if self.spec.startswith("dummy"):  # its chip is a file in each host's own folder
            return
        note = clips / hashlib.sha256(self.programmer_name.encode()).hexdigest()
        self._must_be_moved = note.exists() and note.read_text() != self.host.name
        if self._must_be_moved and not (self.needs_person and self.host.prompt.is_interactive):
            raise LabError(
                f"its programmer was last on {note.read_text()}, and may still be. "
                f"Move the clip, and run this again with --limit {self.host.name}"
            )
        write_atomically(note, self.host.name)

    def reach(self, *, confirmed: bool) -> Programmer:
        programmer = self._programmer()
        if self.needs_person:
            self._require_unplugged(confirmed=confirmed and not self._must_be_moved)
        else:
            self.switch.shut_down()
        return programmer

    def power_cycle(self) -> Facts:
        if self.needs_person:
            self.host.prompt.confirm(
                f"Unplug the programmer, unclip {self.host.name}, and put its power back."
            )
        self.switch.release()
        return self._boot()

    def after_verified_write(self) -> None:
        if self.needs_person:
            self.switch.hold(_CLIPPED)
        else:
            self.switch.release()

    def _require_unplugged(self, *, confirmed: bool) -> None:
        name, prompt = self.host.name, self.host.prompt
        running = bool(self.switch.look() or self.switch.driver.is_on())
        request = f"Turn {name} off, take out its battery and charger, and then attach the clip."
        if running and not prompt.is_interactive:
            raise LabError(f"{name} is on, so its chip must not be touched. {request}")
        if running:
            self.switch.shut_down()
        if running or not confirmed:
            if not prompt.is_interactive:
                raise LabError(f"{request} Then say so with --yes.")
            prompt.confirm(request)
            if self.switch.look():
                raise LabError(f"{name} still answers, so its chip must not be touched")
        self.switch.hold(_CLIPPED)


def make_route(
    switch: Switch,
    board: Board,
    settings: FlashSettings,
    shell_on: Callable[[str], Session],
    *,
    rescue: bool,
) -> Route:
    host = switch.host
    prefix = "flash_rescue" if rescue else "flash"
    spec = getattr(settings, f"{prefix}_programmer")
    flash_host = getattr(settings, f"{prefix}_host")
    kind = spec.partition(":")[0]
    if not spec:
        raise UsageError(f"{host.name} has no {prefix}_programmer in the inventory")
    host.check_programmer(f"{prefix}_programmer", spec)
    if kind == "internal" and (rescue or flash_host != host.name):
        raise UsageError(
            f"{prefix}_programmer is internal, which would write the firmware of {flash_host}. "
            + ("A rescue needs a clip" if rescue else f"Leave flash_host unset for {host.name}")
        )
    if kind == "linux_mtd" and flash_host == CONTROLLER:
        raise UsageError(
            f"{prefix}_programmer is linux_mtd, which may be the controller's own chip"
        )
    if kind != "internal" and flash_host == host.name:
        raise UsageError(f"{host.name} must be off under a clip, so it cannot be its {prefix}_host")
    if kind == "internal":
        return InternalRoute(switch, board, settings, spec, host.shell)
    return ClipRoute(switch, board, settings, spec, shell_on(flash_host))
