"""Running smmlab-interfere on a host."""

import math
import shlex
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field, JsonValue

from smmlab.core.errors import NotAvailableError
from smmlab.hosts.shell import Completed
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import Measurement, read_answer
from smmlab.measure.tools.interference.metrics import common_metrics
from smmlab.measure.tools.interference.sources import NO_SMIS, Source, source_of
from smmlab.measure.tools.interference.window import ALL_CORES, Window
from smmlab.measure.tools.interference.workloads import WORKLOADS, Workload
from smmlab.results.records import Cell

_NO_FLAVOUR = 3  # smmlab-interfere's exit status
_CLOCK = "devices/system/clocksource/clocksource0/current_clocksource"
_PROBING = source_of("sign 160/s in 8")
_UNCOUNTED = "nothing but their caller counts SMIs on this host"
_EVIDENCE = {"handled", "cpu_counted", "signatures", "signer_hash", "signer_word_bits"}


class Settings(BaseModel):
    sample_seconds: int = Field(
        4, ge=1, le=60, description="a window's length, rounded up to whole periods of its source"
    )


class Interference:
    def __init__(self, testbed: Testbed, settings: Settings) -> None:
        self._testbed, self._seconds = testbed, settings.sample_seconds
        self._stops = self._first_clock = ""
        self._absent: dict[object, NotAvailableError] = {}  # by workload, or by kind of source
        self._warm: set[object] = set()

    def prepare(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        if not cells:
            return {}
        packages = {name for cell in cells for name in _workload(cell).packages}
        if packages:
            self._testbed.controls.install(sorted(packages))
        self._first_clock, self._stops = self._clock(), self._cores_stopped()
        return {"smi_stops": self._stops, "clock_source": self._first_clock}

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        """Windows need no sizing."""

    def warm_up(self, cell: Cell) -> None:
        self._testbed.shell.run(["modprobe", "msr"])
        if cell["workload"] not in self._warm:
            self._warm.add(cell["workload"])
            self._window(source_of(NO_SMIS), _workload(cell), 1)

    def measure(self, cell: Cell) -> Measurement:
        return self.measure_source(source_of(cell["source"]), _workload(cell))

    def measure_source(self, source: Source, workload: Workload) -> Measurement:
        for part in (source.kind, workload.summary):
            if part in self._absent:
                raise self._absent[part]
        periods = math.ceil(self._seconds * 1e6 / source.period_us)
        # From another core the job is not disturbed by the caller, only by the SMI.
        core = 1 if self._stops == ALL_CORES and not self._testbed.emulated else 0
        window, ran = self._window(source, workload, periods * source.period_us / 1e6, core)
        if source.kind == "timer" and not window.counted:
            raise self._mark_unavailable("timer", "this chipset's timer raises no SMIs")
        if window.fell_behind(source):
            raise NotAvailableError("this host cannot keep up with that schedule")
        try:
            metrics = common_metrics(window) | workload.read(window, ran.stderr)
        except NotAvailableError as error:
            raise self._mark_unavailable(workload.summary, str(error)) from None
        flags = list(window.cautions(source))
        if window.counted is None:
            flags.append(_UNCOUNTED)
        if (clock := self._clock()) != self._first_clock:
            flags.append(f"the kernel had given up its clock {self._first_clock} for {clock}")
        evidence = window.model_dump(include=_EVIDENCE)
        evidence |= {"raised": len(window.smis), "seconds": window.wall_ns / 1e9}
        raw_output = f"$ {shlex.join(ran.argv)}\n{ran.stdout}{ran.stderr}"
        return Measurement(list(window.faults(source)), metrics, evidence, raw_output, flags)

    def _mark_unavailable(self, part: object, reason: str) -> NotAvailableError:
        return self._absent.setdefault(part, NotAvailableError(reason))

    def _clock(self) -> str:
        path = f"{self._testbed.paths.sysfs}/{_CLOCK}"
        return self._testbed.shell.run(["cat", path], brief=True).stdout.strip()

    def _cores_stopped(self) -> str:
        if self._testbed.provenance.get("cpu_count") == 1:
            return "its only core"
        window, _ = self._window(_PROBING, WORKLOADS["spin"], 1, source_core=1)
        return window.cores_stopped()

    def _window(
        self, source: Source, workload: Workload, seconds: float, source_core: int = 0
    ) -> tuple[Window, Completed]:
        argv = [f"{self._testbed.paths.bin_dir}/smmlab-interfere", *source.arguments]
        argv += [f"--source-core={source_core}", f"--milliseconds={round(1000 * seconds)}"]
        argv += workload.arguments(math.ceil(seconds))
        ran = self._testbed.shell.run(argv, timeout=120 + 5 * seconds)
        if ran.status == _NO_FLAVOUR:
            raise self._mark_unavailable(
                source.kind, "it needs firmware_flavour=delay, and `smmlab up`"
            )
        return read_answer(ran, Window, "cannot read the window"), ran


def _workload(cell: Cell) -> Workload:
    return WORKLOADS[str(cell["workload"])]
