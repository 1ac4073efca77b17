"""Measuring one host of a run."""

import itertools
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TypeVar

from smmlab.core.errors import HostLostError, LabError, NotAvailableError, UsageError
from smmlab.core.modes import Mode, all_modes
from smmlab.core.places import Lab
from smmlab.measure import pilot
from smmlab.measure.conditions import ConditionMonitor, Observation, RetryLimits
from smmlab.measure.controls import CrashReport, VariantFailedError
from smmlab.measure.order import block_of, passes_of, repetitions_of
from smmlab.measure.own_tool import tool_of
from smmlab.measure.progress import ProgressMeter
from smmlab.measure.resume import require_unchanged, seconds_spent, taken_by
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import Instrument, Measurement
from smmlab.results.labels import cell_label, counted, level_label, pilot_label
from smmlab.results.records import (
    DEFAULT_VARIANT,
    VARIANT,
    Cell,
    Plan,
    Run,
    Sample,
    Setup,
    Status,
    cell_key,
)
from smmlab.results.store import RunFolder, run_folder

INTERRUPTED = "an interruption came between it and what it is compared with"
EMULATED_TPM = "the TPM was emulated"
_DEFAULT_LIMITS = RetryLimits()
Result = TypeVar("Result")
Say = Callable[[str], None]


@dataclass(frozen=True)
class HostOutcome:
    """`problems` has a line for each compared level that has invalid samples."""

    valid: int
    invalid: int
    not_available: int
    problems: list[str]


def measure_host(
    lab: Lab, run_id: str, testbed: Testbed, say: Say, limits: RetryLimits = _DEFAULT_LIMITS
) -> HostOutcome:
    """Takes the samples that it lacks. What stops the host is recorded before it is raised."""
    folder = run_folder(lab, run_id)
    run = folder.read_run()
    if testbed.host not in run.hosts:
        raise UsageError(f"{testbed.host} is not a host of run {run_id}")
    try:
        samples = _HostRun(folder, run, testbed, limits, say).measure()
    except UsageError:
        raise
    except LabError as error:
        with suppress(LabError):  # the disk may be full
            folder.replace_failures(testbed.host, str(error))
        raise
    folder.set_taken(testbed.host, len(samples))
    return _outcome(samples, run.plan.baseline.factor)


class _HostRun:
    def __init__(
        self, folder: RunFolder, run: Run, testbed: Testbed, limits: RetryLimits, say: Say
    ) -> None:
        self._folder, self._seed, self._plan = folder, run.seed, run.plan
        self._testbed, self._say = testbed, say
        self._monitor = ConditionMonitor(testbed, limits, say)
        self._taken = taken_by(folder, run, testbed.host)
        earlier = list(self._taken.values())
        self._begun_blocks = {
            (each.repetition, block_of(run.plan, each.factors))
            for each in earlier
            if each.status == "valid"
        }
        self._earlier_seconds = seconds_spent(earlier)
        self._began = time.monotonic() - self._earlier_seconds
        self._piloting = testbed.host not in run.pilots
        self._tool = tool_of(run.plan)
        self._run, self._earlier = run, earlier
        self._possible = [cell for cell in run.plan.cells if not self._obstacle(cell)]
        self._instruments: dict[str, tuple[Instrument, Mapping[str, object]]] = {}  # by variant
        self._enter_variant(DEFAULT_VARIANT, {})
        if earlier:
            say(f"{run.id} has {counted(len(earlier), 'sample')} already")
        if any(failure.host == testbed.host for failure in run.failures):
            folder.replace_failures(testbed.host, None)
        done = [each for each in earlier if not self._obstacle(each.factors)]
        repetitions = run.repetitions_on(testbed.host)
        self._meter = ProgressMeter(len(self._possible), repetitions, say, done)
        self._failed_variants: dict[str, LabError] = {}
        self._failed_boots: dict[tuple[str, str], LabError] = {}

    def measure(self) -> list[Sample]:
        """Returns the last attempt at each sample."""
        for part in passes_of(self._plan):
            self._measure_pass(part)
        return list(self._taken.values())

    def _measure_pass(self, part: Plan) -> None:
        reached = max((repetition for repetition, _ in self._taken), default=0)
        for repetition, boots in enumerate(repetitions_of(part, self._seed), 1):
            for arguments, cells in boots:
                if left := [c for c in cells if (repetition, cell_key(c)) not in self._taken]:
                    boot_error = self._boot_and_warm_up(arguments, cells)
                    self._meter.start()
                for cell in left:
                    self._taken[repetition, cell_key(cell)] = self._sample(
                        repetition, cell, boot_error
                    )
            if self._piloting and repetition >= reached:
                self._piloting = not self._ends_pilot(repetition, list(self._taken.values()))
            if repetition >= self._meter.repetitions:
                break

    def _enter_variant(self, variant: str, provenance: Mapping[str, object]) -> None:
        """Each has an instrument of its own, which knows its signer and its symbols."""
        plan, is_new = self._plan, variant not in self._instruments
        if is_new:
            instrument = self._tool.attach(self._testbed, plan.settings)
            cells = [plan.whole(c) for c in self._possible if plan.variant_of(c) == variant]
            self._instruments[variant] = instrument, instrument.prepare(cells)
        self._variant, self._warm = variant, False
        self._instrument, of_the_tool = self._instruments[variant]
        self._provenance = {**self._testbed.provenance, **provenance, **of_the_tool}
        if self._tool.sha256:
            self._provenance["tool_sha256"] = self._tool.sha256
        if is_new:
            self._recall(variant)
        self._setup = self._folder.add_setup(self._setup_with({}))
        self._setups = {"": self._setup}  # by kernel arguments

    def _recall(self, variant: str) -> None:
        run = self._run
        earlier = [each for each in self._earlier if run.setups[each.setup].variant == variant]
        setups = [run.setups[each.setup] for each in earlier]
        if self._earlier and variant == DEFAULT_VARIANT:  # a run of other variants began on it too
            setups += [each for each in run.setups.values() if each.host == self._testbed.host]
        if setups:
            require_unchanged(run, setups[0], self._setup_with({}))
        for each in earlier:
            if each.status == "valid":
                self._instrument.recall(run.plan.whole(each.factors), each.evidence)

    def _change_variant(self, variant: str) -> LabError | None:
        """Returns why the host cannot run it, if so."""
        if variant not in self._failed_variants:
            try:
                provenance = self._testbed.use_variant(variant)
            except (VariantFailedError, NotAvailableError) as error:
                self._say(str(error))
                self._failed_variants[variant] = error
                self._setup, self._warm = self._setups[""], False  # it may have rebooted
            else:
                if provenance is not None:
                    self._enter_variant(variant, provenance)
        return self._failed_variants.get(variant)

    def _setup_of(self, cell: Cell) -> str:
        """A sample names no firmware but the one that its cell asks for."""
        variant = self._plan.variant_of(cell)
        if variant == self._variant and variant not in self._failed_variants:
            return self._setup
        absent = self._setup_with({}).model_copy(update={"provenance": {VARIANT: None}})
        return self._folder.add_setup(absent)

    def _obstacle(self, cell: Cell) -> LabError | None:
        """What is known to be in a cell's way, without trying it."""
        if self._plan.counted and self._testbed.why_not_counted:
            return NotAvailableError(self._testbed.why_not_counted)
        whole = self._plan.whole(cell)
        mode = self._tool.mode_of(whole)
        if reason := self._tool.contradiction(whole) or self._testbed.unavailable.get(str(mode)):
            return NotAvailableError(reason)
        if mode is not None and mode not in self._testbed.load.ports:
            return LabError(f"{mode} is not deployed on this host. Run `smmlab up`")
        return None

    def _boot_and_warm_up(self, arguments: str, cells: Sequence[Cell]) -> LabError | None:
        """Boot and warm up. Returns why the host cannot run with these arguments, if so."""
        possible = [cell for cell in cells if not self._obstacle(cell)]
        boot = self._plan.variant_of(cells[0]), arguments
        if not possible or boot in self._failed_boots:
            return self._failed_boots.get(boot)
        if failure := self._change_variant(boot[0]):
            return failure
        try:
            changed = self._testbed.controls.boot_with(arguments)
        except HostLostError:
            raise
        except LabError as error:
            self._setup, self._warm = self._setups[""], False  # it may have rebooted
            return self._failed_boots.setdefault(boot, error)
        if changed is not None:
            self._setups[arguments] = self._folder.add_setup(self._setup_with(changed))
        self._setup = self._setups.get(arguments, self._setup)
        if changed is not None or not self._warm:
            self._say(f"warming up {counted(len(possible), 'cell')} of {self._plan.experiment}")
            for cell in possible:
                self._try(self._instrument.warm_up, cell)  # its samples will say what is wrong
            self._warm = True
        return None

    def _sample(self, repetition: int, cell: Cell, boot_error: LabError | None) -> Sample:
        obstacle = self._obstacle(cell)
        known_error = obstacle or boot_error
        for attempt in itertools.count(1):
            began = datetime.now(UTC)
            with nullcontext(Observation()) if known_error else self._monitor.observe() as seen:
                status, measurement = _with_status(
                    known_error or self._try(self._instrument.measure, cell)
                )
            if status == "invalid" and not known_error:
                measurement = self._with_crash_report(cell, measurement)
            spoiled = seen.faults if status != "unavailable" else []
            flags = list(measurement.flags)
            if status == "valid":
                flags += self._cautions(repetition, cell)
            sample = Sample(
                time=began,
                host=self._testbed.host,
                setup=self._setup_of(cell),
                repetition=repetition,
                attempt=attempt,
                factors=dict(cell),
                status="invalid" if spoiled else status,
                reason="; ".join([*measurement.faults, *spoiled]) or None,
                flags=flags,
                metrics={n: v for n, v in measurement.metrics.items() if self._plan.has_metric(n)},
                evidence=dict(measurement.evidence),
                conditions=seen.host,
                load_conditions=seen.load_host,
            )
            self._testbed.check_locks()
            self._folder.add_sample(sample, measurement.raw_output)
            # A retry must not hide a fault of the server's own.
            if measurement.faults or not spoiled or not self._monitor.recover(seen, attempt):
                break
        if not obstacle:
            self._meter.advance(sample.status, repetition)
        return sample

    def _mode_of(self, cell: Cell) -> Mode | None:
        return all_modes().get(str(self._tool.mode_of(self._plan.whole(cell))))

    def _cautions(self, repetition: int, cell: Cell) -> Iterator[str]:
        if (repetition, block_of(self._plan, cell)) in self._begun_blocks:
            yield INTERRUPTED
        mode = self._mode_of(cell)
        if self._testbed.emulated and mode is not None and mode.key_holder == "tpm":
            yield EMULATED_TPM

    def _with_crash_report(self, cell: Cell, failed: Measurement) -> Measurement:
        """Its server's journal joins the raw output, and a crash comes first among its faults."""
        mode = self._mode_of(cell)
        if mode is None:
            return failed
        report = self._try(lambda _: self._testbed.controls.check_for_crash(mode), cell)
        if not isinstance(report, CrashReport):
            return failed
        return replace(
            failed,
            faults=[*(f"{unit} crashed" for unit in report.crashed), *failed.faults],
            raw_output="\n".join(filter(None, [failed.raw_output, report.journal])),
        )

    def _try(self, action: Callable[[Cell], Result], cell: Cell) -> Result | LabError:
        try:
            return action(self._plan.whole(cell))
        except HostLostError:
            raise
        except LabError as error:
            return error

    def _ends_pilot(self, repetition: int, samples: Sequence[Sample]) -> bool:
        wanted = self._plan.precision
        if wanted is None:
            return True
        left = wanted.budget_seconds - (time.monotonic() - self._began)
        pace = (self._earlier_seconds + self._meter.seconds) / repetition
        if repetition < self._plan.repetitions and pace <= left:
            return False
        decision = pilot.decide(self._plan, wanted, samples, left, pace)
        self._folder.add_pilot(self._testbed.host, decision)
        self._meter.repetitions = decision.repetitions
        self._say(pilot_label(decision, wanted))
        return True

    def _setup_with(self, changed: Mapping[str, object]) -> Setup:
        return Setup(
            host=self._testbed.host,
            load_host=self._testbed.load.name,
            platform=self._testbed.platform,
            emulated=self._testbed.emulated,
            provenance=json.loads(json.dumps({**self._provenance, **changed}, default=str)),
        )


def _with_status(result: Measurement | LabError) -> tuple[Status, Measurement]:
    if isinstance(result, Measurement):
        return "invalid" if result.faults else "valid", result
    unavailable = isinstance(result, NotAvailableError)
    return "unavailable" if unavailable else "invalid", Measurement([str(result)])


def _outcome(samples: Sequence[Sample], compared: str) -> HostOutcome:
    statuses = Counter(sample.status for sample in samples)
    invalid = [sample for sample in samples if sample.status == "invalid"]
    problems = []
    for level, count in Counter(sample.factors[compared] for sample in invalid).items():
        first = next(sample for sample in invalid if sample.factors[compared] == level)
        problems.append(
            f"{level_label(compared, level)} has {counted(count, 'invalid sample')}, "
            f"first at {cell_label(first.factors)}: {first.reason}"
        )
    return HostOutcome(statuses["valid"], statuses["invalid"], statuses["unavailable"], problems)
