"""Handing a deployed host to the runner, and again if the host is lost and comes back."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial

from smmlab.core.errors import HostLostError, LabError, LeaseError, UsageError
from smmlab.core.modes import PROXY_PORT
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.hosts.machine_lock import MachineLock, lock_host_machines
from smmlab.hosts.provenance import provenance
from smmlab.hosts.shell import Session
from smmlab.hosts.vm.network import LOOPBACK
from smmlab.measure.host_controls import HostControls
from smmlab.measure.host_variants import HostVariants, VariantSteps
from smmlab.measure.order import most_variant_changes
from smmlab.measure.quiet import quieted
from smmlab.measure.resume import is_finished
from smmlab.measure.runner import HostOutcome, measure_host
from smmlab.measure.testbed import LoadHost, Testbed
from smmlab.power.recover import PowerRecovery
from smmlab.power.switch import Switch
from smmlab.provision.deploy.services import serve
from smmlab.provision.variants.install import Build, Builds
from smmlab.results.records import DEFAULT_VARIANT, Run
from smmlab.results.store import run_folder

_RECONNECTIONS = 2  # in a row, with no sample between them


@dataclass(frozen=True)
class LoadHosts:
    """`usual` is the inventory's load host; `outside` is that too, unless it is the host itself.

    `laptop` is root on the usual one, if that is another of the lab's laptops.
    """

    usual: Session
    outside: Session
    laptop: Session | None


class HostMeasurement:
    def __init__(
        self, switch: Switch, board: str, load_hosts: LoadHosts, steps: VariantSteps
    ) -> None:
        self._steps = steps
        self._builds: dict[str, Builds] = {}  # for each run that has variants
        self._switch, self._host = switch, switch.host
        self._board, self._load_hosts = board, load_hosts
        self._recovery = PowerRecovery(switch)
        self._outcomes: dict[str, HostOutcome] = {}
        self._losses_in_a_row = 0

    @property
    def power_cycled(self) -> bool:
        return self._recovery.cycled

    def measure(
        self, runs: Sequence[str], *, resuming: bool, check_sources: Callable[[], None] | None
    ) -> str:
        """Returns a summary, or raises once all runs are done if any had a problem.

        A run that the host has begun must end on the same build, so `check_sources` is left out.
        """
        host = self._host
        if not (runs := self._unfinished(runs)):
            return "nothing is left to measure"
        host.check_load_host(self._load_hosts.usual.name)
        stored = [run_folder(host.lab, run).read_run() for run in runs]
        try:
            if resuming and not self._switch.look():
                self._recover(partial(self._wake, stored))
            if check_sources and not any(map(self._has_begun, runs)):
                check_sources()
            self._build_variants(stored, resuming=resuming)
            self._run_with_retries(runs, cold=resuming)
        except UsageError:
            raise
        except (LabError, LeaseError) as error:
            with suppress(LabError):  # the disk may be full
                for run in self._unfinished(runs):
                    run_folder(host.lab, run).replace_failures(host.name, str(error))
            raise
        return _summary(self._outcomes.values(), power_cycled=self.power_cycled)

    def _has_begun(self, run: str) -> bool:
        setups = run_folder(self._host.lab, run).read_run().setups
        return any(setup.host == self._host.name for setup in setups.values())

    def _wake(self, runs: Sequence[Run]) -> None:
        was_changing = any(self._host.name in run.on_variant for run in runs)
        if not (was_changing and self._steps.installer.undo_unconfirmed_write()):
            self._recovery.wake()

    def _build_variants(self, runs: Sequence[Run], *, resuming: bool) -> None:
        installer = self._steps.installer
        for run in runs:
            if run.variants:
                installer.require_same_default(run)
                self._builds[run.id] = installer.build(run.variants)
                if resuming:  # which returns to the default first. A new run has been checked
                    installer.check(self._builds[run.id], most_variant_changes(run.plan) + 2)

    def _unfinished(self, runs: Sequence[str]) -> list[str]:
        lab, name = self._host.lab, self._host.name
        return [run for run in runs if not is_finished(run_folder(lab, run), name)]

    def _run_with_retries(self, runs: Sequence[str], *, cold: bool) -> None:
        while True:
            try:
                return self._run_once([run for run in runs if run not in self._outcomes], cold=cold)
            except HostLostError as error:
                self._host.say(str(error))
                self._losses_in_a_row, cold = self._losses_in_a_row + 1, True
                if not self._switch.answers_again():
                    self._steps.installer.note_hang()
                    self._recover(partial(self._recovery.cycle, error))
                elif self._losses_in_a_row > _RECONNECTIONS:
                    raise
                self._host.say("carrying on")

    def _recover(self, how: Callable[[], None]) -> None:
        """A VM's boot would disturb what its machine is measuring."""
        with lock_host_machines(self._host) if self._host.locks_outlast_power else nullcontext():
            how()

    def _run_once(self, runs: Sequence[str], *, cold: bool) -> None:
        """`cold`: nothing has yet checked the servers, and the host may have rebooted."""
        host, load_hosts = self._host, self._load_hosts
        plans = [run_folder(host.lab, run).read_run().plan for run in runs]
        outside = any(p.whole(cell).get("load") == "outside" for p in plans for cell in p.cells)
        counted = any(plan.counted for plan in plans)
        outside |= counted and host.can_count_instructions
        with lock_host_machines(host, load_hosts.outside if outside else load_hosts.usual) as lock:
            deployment = deployed.read_deployment(host)
            # A laptop's reboot ends our turn on it.
            after_reboot = None if host.locks_outlast_power else lock.take
            controls = HostControls(
                self._switch, {load_hosts.outside.name: load_hosts.outside}, after_reboot
            )
            if cold and self._builds:  # an interruption may have left any variant, or half of one
                default = next(iter(self._builds.values()))[DEFAULT_VARIANT]
                assert isinstance(default, Build)
                self._steps.installer.install(DEFAULT_VARIANT, default)
                controls.start_servers(then_quiet=False)
                deployment = deployed.read_deployment(host)
            controls.restore()
            if cold:
                serve(host)
            obstacle = controls.load_counter() if counted else None
            testbed = _testbed(host, self._board, deployment, controls, load_hosts)
            testbed = replace(
                testbed, check_locks=partial(self._check_locks, lock), why_not_counted=obstacle
            )
            for run in runs:
                self._outcomes[run] = self._measure(run, testbed, controls)

    def _measure(self, run: str, testbed: Testbed, controls: HostControls) -> HostOutcome:
        host = self._host
        if run not in self._builds:
            return _measure(host, run, testbed, controls, self._load_hosts)
        stored = run_folder(host.lab, run).read_run()
        variants = HostVariants(host, controls, self._steps, stored, self._builds[run])
        with variants.restore_afterwards():
            testbed = replace(testbed, use_variant=variants.use)
            outcome = _measure(host, run, testbed, controls, self._load_hosts)
        return replace(outcome, problems=[*outcome.problems, *variants.problems])

    def _check_locks(self, lock: MachineLock) -> None:
        self._host.shell.before_each()  # confirms the lease
        if not lock.is_held:
            raise HostLostError("the connection that kept other measurements away was lost")
        self._losses_in_a_row = 0


def _summary(outcomes: Collection[HostOutcome], *, power_cycled: bool) -> str:
    summary = (
        f"{sum(outcome.valid for outcome in outcomes)} valid samples, "
        f"{sum(outcome.invalid for outcome in outcomes)} invalid, "
        f"{sum(outcome.not_available for outcome in outcomes)} not available"
    )
    if power_cycled:
        summary += ", after one power cycle"
    if problems := [problem for outcome in outcomes for problem in outcome.problems]:
        raise LabError("\n".join([summary, *problems]))
    return summary


def _measure(
    host: Host, run: str, testbed: Testbed, controls: HostControls, load_hosts: LoadHosts
) -> HostOutcome:
    with controls.restore_afterwards(), ExitStack() as undo:
        own = quieted(host.shell, testbed.paths, stop_timers=host.kind.is_dedicated)
        quieting = {"quieting": undo.enter_context(own)}
        if laptop := load_hosts.laptop:
            quieting["load_quieting"] = undo.enter_context(quieted(laptop, testbed.paths))
        testbed = replace(testbed, provenance={**testbed.provenance, **quieting})
        return measure_host(host.lab, run, testbed, host.say)


def _testbed(
    host: Host,
    board: str,
    deployment: deployed.Deployment,
    controls: HostControls,
    load_hosts: LoadHosts,
) -> Testbed:
    facts = controls.facts
    emulated = host.is_emulated(facts)
    host.advise_on_group(board, facts)
    ports = {"proxy": PROXY_PORT} | {mode.name: mode.port for mode in deployment.modes}
    inside = LoadHost(host.name, host.shell, LOOPBACK, ports)
    outside_ports = {name: host.outside_port(port) for name, port in ports.items()}
    sender = load_hosts.outside
    outside = LoadHost(sender.name, sender, host.outside_address(), outside_ports)
    return Testbed(
        host=host.name,
        shell=host.shell,
        controls=controls,
        load=inside if load_hosts.usual.name == host.name else outside,
        inside=inside,
        outside=outside,
        unavailable=deployment.unavailable,
        platform=host.platform_name(board, facts, emulated=emulated),
        emulated=emulated,
        provenance=provenance(host, facts, deployment),
        keys={mode.name: deployed.key_argument(mode) for mode in deployment.modes},
        load_is_another_laptop=load_hosts.laptop is not None,
    )
