"""Booting and shutting down a host through its power driver, with a deadline on every wait."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from smmlab.core.errors import BecomeError, BootError, HostLostError, LabError, LoginError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import DamagedFileError, parse_text, read_stored
from smmlab.hosts.facts import Facts, read_facts
from smmlab.hosts.host import Host
from smmlab.hosts.keys import require_whole_keys
from smmlab.power.console import console_log, recording_console
from smmlab.power.drivers import find_driver
from smmlab.power.settings import PowerSettings

# The host is up, so these must never be taken for silence.
_LOGIN_REFUSALS = (
    "Host key verification failed",
    "Permission denied",
    "Too many authentication failures",
)
# A system goes on writing to its disk after its sshd has stopped.
_AFTER_SSH_SECONDS = 20
_PERSON_SECONDS = 1800
_GLITCH_SECONDS = 30
_OFF_SECONDS = 3  # for its capacitors
_MAY_BE_OFF = "It may never have been turned on: look at its power light"
_HOLD = "power-hold"


def read_hold(lab: Lab, host: str) -> str | None:
    advice = (
        f"It said why the power of {host} is on hold, and the hold stays. Leave the host as it "
        f"is, and run `smmlab restore --limit {host}`"
    )
    return read_stored(lab.host_state(host) / _HOLD, parse_text, advice)


class Switch:
    def __init__(self, host: Host, settings: PowerSettings) -> None:
        self.host = host
        self.settings = settings
        driver = settings.power_driver if host.kind.may_switch_power else host.kind.power_driver
        self.driver = find_driver(driver)(host, settings)
        self._obeys_hold = True
        self._stay_off_until = 0.0

    @property
    def may_stay_off(self) -> bool:
        return self.host.power.may_ignore_power_on and not self.driver.needs_person

    def require_control(self, action: str) -> None:
        """Each method that changes the host's power starts here."""
        self.host.require(self.host.kind.may_switch_power, action)

    def look(self) -> Facts | None:
        """What the host runs, or None if it is off or silent. Raises if it sleeps."""
        self.host.require_awake()
        if self.driver.is_on() is False and self.host.power.driver_is_exact:
            return None  # its port may be another program's by now
        with suppress(HostLostError):
            return self._facts()
        return None

    def boot(self) -> Facts:
        if facts := self.look():
            return facts
        self.require_control("turned on by the lab, and it does not answer")
        if self.driver.is_on():
            return self._start_and_wait(lambda: None)
        self._refuse_if_held("turned on")
        if not self.driver.needs_person:
            self.host.say("booting")
        return self._turn_on()

    def reboot(self) -> Facts:
        """A warm restart, which needs no power driver."""
        self.require_control("rebooted")
        self._refuse_if_held("rebooted")
        before = self._facts().boot_id
        self.host.say("rebooting")
        return self._start_and_wait(lambda: self._ask_system("reboot"), old_boot=before)

    def shut_down(self) -> bool:
        """Returns whether the host was seen to be on."""
        self.require_control("shut down")
        answered, powered = self._can_be_asked(), self.driver.is_on()
        if not answered and powered is False:
            return False
        if answered or powered:
            self._refuse_if_held("turned off")
        if answered:
            self.driver.arm()
            self._ask_system("poweroff")
            self._wait_until_down()
        self._cut_power()
        if self.look():
            raise LabError(f"{self.host.name} still answers, though it was told to turn off")
        return answered or bool(powered)

    def answers_again(self) -> bool:
        """Whether it comes back by itself after a lost connection."""
        timeout = min(_GLITCH_SECONDS, self.settings.power_boot_timeout)
        settled = self._within(timeout, lambda: bool(self.look()) or self.driver.is_on() is False)
        return settled and bool(self.look())

    def power_cycle(self) -> Facts:
        """Cut and restore the power of a host that cannot be asked to shut down."""
        self.require_control("power-cycled")
        self._refuse_if_held("power-cycled")
        self.host.say("it does not answer, so its power is cycled")
        if self.driver.needs_person:
            self.host.prompt.confirm(f"{self.host.name} has hung. Hold its button until it is off.")
        self._cut_power()
        return self._turn_on()

    def hold(self, reason: str) -> None:
        """Until `release`, no command of this lab changes the host's power."""
        write_atomically(self._hold_file, reason)

    def release(self) -> None:
        self._hold_file.unlink(missing_ok=True)

    @contextmanager
    def despite_hold(self) -> Iterator[None]:
        """The hold stays in force for every later command, should this one get no further."""
        self._obeys_hold = False
        try:
            yield
        finally:
            self._obeys_hold = True

    @property
    def held_for(self) -> str | None:
        try:
            return read_hold(self.host.lab, self.host.name)
        except DamagedFileError as error:
            return str(error)

    @property
    def _hold_file(self) -> Path:
        return self.host.state / _HOLD

    def _can_be_asked(self) -> bool:
        try:
            return bool(self.look())
        except DamagedFileError:
            if self.host.power.driver_is_exact:  # its power can be cut with no login
                return False
            raise

    def _refuse_if_held(self, action: str) -> None:
        self.host.require_awake()
        if self._obeys_hold and self.held_for is not None:
            raise LabError(f"{self.host.name} must not be {action}: {self.held_for}")

    def _turn_on(self) -> Facts:
        time.sleep(max(0, self._stay_off_until - time.monotonic()))
        try:
            return self._start_and_wait(self.driver.turn_on)
        except BootError as error:
            if self.may_stay_off:
                raise BootError(f"{error}. {_MAY_BE_OFF}") from None
            if not (reason := self.driver.reason_to_boot_again()):
                raise
        self.host.say(f"{reason}; booting it once more")
        self._cut_power()
        return self._start_and_wait(self.driver.turn_on)

    def _cut_power(self) -> None:
        self.driver.turn_off()
        self.host.shell.close()
        if not self._within(self.settings.power_shutdown_timeout, lambda: not self.driver.is_on()):
            raise LabError(f"{self.host.name} is still on after its power was cut")
        if self.may_stay_off:
            pause = min(_OFF_SECONDS, self.settings.power_shutdown_timeout)
            self._stay_off_until = time.monotonic() + pause

    def _facts(self) -> Facts:
        try:
            return read_facts(self.host.shell)
        except BecomeError as error:
            raise LabError(str(error)) from None
        except HostLostError as error:
            if any(refusal in str(error) for refusal in _LOGIN_REFUSALS):
                require_whole_keys(self.host.lab, self.host.name)
                raise LoginError(str(error)) from None
            raise

    def _ask_system(self, action: str) -> None:
        with suppress(HostLostError):
            self.host.shell.run(["systemctl", action])
        self.host.shell.close()

    def _wait_until_down(self) -> None:
        timeout = self.settings.power_shutdown_timeout
        if self.host.power.driver_is_exact:
            self._within(timeout, lambda: not self.driver.is_on())
        elif self._within(timeout, lambda: not self.look()):
            self._within(min(timeout, _AFTER_SSH_SECONDS), lambda: self.driver.is_on() is False)

    def _within(self, seconds: float, done: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            self.host.shell.close()
            time.sleep(0.5)
        return True

    def _start_and_wait(self, start: Callable[[], None], old_boot: str | None = None) -> Facts:
        timeout = self.settings.power_boot_timeout
        reader = self.settings.power_console_command
        with recording_console(self.host, reader, timeout + _PERSON_SECONDS):
            start()
            deadline = time.monotonic() + timeout
            while True:
                try:
                    facts = self._facts()
                    if facts.boot_id != old_boot:
                        return facts
                    self.host.shell.close()
                    last = "it did not restart"
                except HostLostError as error:
                    last = str(error)
                if self.host.power.driver_is_exact and not self.driver.is_on():
                    raise self._not_booted("went off while it booted")
                if time.monotonic() > deadline:
                    raise self._not_booted(f"did not come up within {timeout:.0f} s ({last})")
                time.sleep(self.host.power.boot_poll_seconds)

    def _not_booted(self, how: str) -> BootError:
        self.driver.fetch_console()
        self.driver.check_own_faults()
        log = console_log(self.host)
        hint = f". Its console log is {log}" if log.exists() else ""
        return BootError(f"{self.host.name} {how}{hint}")
