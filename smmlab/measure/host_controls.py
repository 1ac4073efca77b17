"""Changing a deployed host for an experiment, and changing it back."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from smmlab.core.errors import HostLostError, LabError, NotAvailableError
from smmlab.core.files import HostFile
from smmlab.core.modes import Mode
from smmlab.firmware.manifests import find_handler_elf
from smmlab.firmware.rom.image import INTEGRITY_MONITOR
from smmlab.hosts import deployed
from smmlab.hosts.facts import Facts, read_facts
from smmlab.hosts.flashed import has_feature
from smmlab.hosts.provenance import kernel_provenance
from smmlab.hosts.shell import Shell
from smmlab.hosts.sync import write_files
from smmlab.hosts.vm import counter_plugin
from smmlab.hosts.vm.placement import VmFolder, open_vm_folder
from smmlab.measure import mtu, proxy, tuning
from smmlab.measure.controls import CrashReport, ProxyTls, Tuning
from smmlab.measure.counting.host_counter import can_count_without_restart, stop_counting
from smmlab.measure.crashes import read_crash_report
from smmlab.measure.quiet import quiet
from smmlab.measure.sleep_timing import time_sleep
from smmlab.measure.testbed import HostPaths
from smmlab.power.kernel_arguments import is_booted_with, reboot_with
from smmlab.power.switch import Switch
from smmlab.provision.deploy.authority import ONE_BOOT_RENEW_BEFORE
from smmlab.provision.deploy.monitor import schedule_file
from smmlab.provision.deploy.services import restart, serve

_RESTARTS = 3
_RENEW_AFTER_SECONDS = ONE_BOOT_RENEW_BEFORE.total_seconds() / 2


class HostControls:
    """It remembers what it has set. An entry of None is a change that did not finish."""

    def __init__(
        self,
        switch: Switch,
        load_shells: Mapping[str, Shell],
        after_reboot: Callable[[], None] | None = None,
    ) -> None:
        self._after_reboot = after_reboot
        self._crashes: Counter[str] = Counter()
        self._switch = switch
        self._host = switch.host
        self._load_shells = load_shells
        self._set: dict[str, object] = {}
        self._renewed = time.time()
        self._connections = ExitStack()
        self._vm_folder: VmFolder | None = None  # open while instructions are counted
        self.facts: Facts = read_facts(self._host.shell)

    def boot_with(self, arguments: str) -> Mapping[str, object] | None:
        if not is_booted_with(self.facts, arguments):
            self._reboot(arguments, then_quiet=True)
        elif time.time() - self._renewed > _RENEW_AFTER_SECONDS:
            # Here no sample is under way, and the runner warms the servers up afterwards.
            serve(self._host)
            self._set.clear()
        else:
            return None
        self._renewed = time.time()
        return kernel_provenance(self.facts)

    def tune(self, mode: Mode, wanted: Tuning) -> bool:
        if (wanted.cores or 0) > self.facts.cpu_count:
            raise NotAvailableError(f"{self._host.name} has only {self.facts.cpu_count} cores")
        if self._crashes[mode.name] > _RESTARTS:
            raise LabError(f"not tried, as {mode.name} has crashed over {_RESTARTS} times")
        with self._setting(mode.unit, wanted, usual=Tuning()) as needed:
            if needed:
                tuning.restart_tuned(self._host, mode, wanted)
        return needed

    def run_proxy(self, proxy_tls: ProxyTls) -> bool:
        with self._setting("proxy", proxy_tls) as needed:
            if needed:
                proxy.start_proxy(self._host, proxy_tls)
        return needed

    def schedule_monitor(self, pages: int, interval_us: int) -> None:
        with self._setting(deployed.MONITOR_UNIT, (pages, interval_us)) as needed:
            if needed and pages:
                schedule = schedule_file(pages, interval_us).encode()
                write_files(
                    self._host.shell, [HostFile(f"{deployed.TUNING_DIR}/monitor.env", schedule)]
                )
                restart(self._host, [deployed.MONITOR_UNIT])
            elif needed:
                self._host.shell.run(["systemctl", "stop", deployed.MONITOR_UNIT]).check()

    def time_sleep(self) -> Mapping[str, Mapping[str, float]]:
        return time_sleep(self._host)

    def check_for_crash(self, mode: Mode) -> CrashReport:
        if self._crashes[mode.name] > _RESTARTS:
            return CrashReport()
        report = read_crash_report(self._host, mode)
        if report.crashed:
            self._crashes[mode.name] += 1
            self._set[mode.unit] = None  # its cores are set anew, and `restore` serves it
        if report.crashed and self._crashes[mode.name] <= _RESTARTS:
            self._host.say(f"{' and '.join(report.crashed)} crashed; starting it again")
            try:
                restart(self._host, deployed.units_of(mode))
            except HostLostError:
                raise
            except LabError as error:
                self._host.say(str(error))
        return report

    def set_mtu(self, wanted: int, load_host: str) -> None:
        """Loopback's too, which a proxy uses, so that no cell inherits another's."""
        for name in dict.fromkeys([load_host, self._host.name]):
            sender = None if name == self._host.name else self._load_shells[name]
            with self._setting(f"MTU towards {name}", wanted) as needed:
                if needed:
                    mtu.set_mtu(self._host, wanted, sender)

    def install(self, packages: Sequence[str]) -> None:
        self._host.install_packages(packages)

    def load_counter(self) -> str | None:
        """Returns why this host cannot count instructions, if so."""
        if has_feature(self._host, INTEGRITY_MONITOR):
            return "the integrity monitor's SMIs would be counted too"
        try:
            if not can_count_without_restart(self._host):
                self._host.say("its QEMU was started without this instruction counter")
                self._reboot("", then_quiet=False)
        except NotAvailableError as error:
            return str(error)
        return None

    def start_counting(self, *, marked: bool) -> None:
        if self._vm_folder is None:
            opened = open_vm_folder(self._host.lab, self._host.name)
            self._vm_folder = self._connections.enter_context(opened)
        mode = counter_plugin.BETWEEN_MARKS if marked else counter_plugin.EVERYTHING
        counter_plugin.switch_counter(self._vm_folder, mode)

    def read_counts(self) -> bytes:
        assert self._vm_folder
        return counter_plugin.read_counts(self._vm_folder)

    def handler_elf(self) -> bytes | None:
        return find_handler_elf(self._host.lab, self.facts.build_id)

    def start_servers(self, *, then_quiet: bool) -> None:
        """After a reboot, or once the host has other programs."""
        facts = read_facts(self._host.shell)
        has_rebooted, self.facts = facts.boot_id != self.facts.boot_id, facts
        self._set.clear()
        if has_rebooted and self._after_reboot:
            self._after_reboot()
        try:
            serve(self._host)
        finally:
            if has_rebooted and then_quiet:
                quiet(self._host.shell, HostPaths())

    def restore(self, *, then_quiet: bool = False) -> None:
        """Also ends the counting and the boot of an experiment that was killed."""
        self._connections.close()
        self._vm_folder = None
        stop_counting(self._host)
        if not is_booted_with(self.facts, ""):
            self._reboot("", then_quiet=then_quiet)
        elif self._set:
            serve(self._host)
            self._set.clear()

    @contextmanager
    def restore_afterwards(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            with suppress(LabError):  # the first cause is the one to report
                self.restore()
            raise
        self.restore()

    @contextmanager
    def _setting(self, name: str, wanted: object, usual: object = None) -> Iterator[bool]:
        needed = self._set.get(name, usual) != wanted
        if needed:
            self._set[name] = None
        yield needed
        if needed:
            self._set[name] = wanted

    def _reboot(self, arguments: str, *, then_quiet: bool) -> None:
        self._switch.require_control("rebooted with other kernel arguments")
        self._host.say(f"booting with {arguments or 'the usual kernel arguments'}")
        before = self.facts.boot_id
        try:
            reboot_with(self._switch, arguments)
        finally:
            # After a boot that failed, the host has come up in its usual way.
            if (facts := self._switch.look()) and facts.boot_id != before:
                self.start_servers(then_quiet=then_quiet)
