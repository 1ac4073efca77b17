"""The cost of one call across each wall, timed on the host by smmlab-transitions."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field, JsonValue

from smmlab.core.modes import all_modes
from smmlab.measure.levels import one_of
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import Measurement, Tool, count_metrics, read_answer
from smmlab.results.records import Cell, Level, Metric

# Each with the program's name for it, and the mode that it needs.
_OPERATIONS: dict[str, tuple[str, str | None]] = {
    "getpid": ("getpid", None),
    "open-close": ("open-close", None),
    "empty-smi": ("nop", "smm"),
    **{
        f"sign-{name}": ("sign", name)
        for name, mode in all_modes().items()
        if mode.program == "smmlab-httpd"
    },
}
_QUARTILES = {
    "ticks_min": "least",
    "ticks_q1": "first quartile",
    "ticks_median": "median",
    "ticks_q3": "third quartile",
    "ticks_max": "most",
}
_METRICS = {
    "time_per_call": Metric(label="Time for a call", unit="s", better="lower", main=True),
    "ticks_per_call": Metric(label="TSC ticks for a call", unit="1", better="lower"),
    **{
        name: Metric(label=f"TSC ticks, {label}", unit="1", better="lower")
        for name, label in _QUARTILES.items()
    },
    "ticks_overhead": Metric(label="TSC ticks between two readings with no call", unit="1"),
}
_FEWEST_CALLS = 20
_MOST_CALLS = 1_000_000


class _Settings(BaseModel):
    sample_seconds: float = Field(1, ge=0.01, le=60, description="the length of a batch")


class _CountSettings(_Settings):
    calls: int = Field(50, ge=1, le=_MOST_CALLS, description="in each sample that is counted")


class _Timing(BaseModel):
    calls: int
    batch_seconds: float = Field(gt=0)
    batch_ticks: int
    quartiles: list[float] = Field(min_length=5, max_length=5)
    overhead_ticks: int
    signatures: int | None = None
    signer_hash: str | None = None
    signer_word_bits: int | None = None
    built_signer_hash: str | None = None


class _TimedCalls:
    def __init__(self, testbed: Testbed, settings: _Settings) -> None:
        self._testbed = testbed
        self._seconds = settings.sample_seconds
        self._calls: dict[Level, int] = {}

    def prepare(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        return {}

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        if isinstance(calls := evidence.get("calls"), int):
            self._calls[cell["operation"]] = calls

    def warm_up(self, cell: Cell) -> None:
        name, calls = cell["operation"], _FEWEST_CALLS
        while True:
            timing, _ = self._time(cell, calls)
            fitting = round(calls * self._seconds / timing.batch_seconds)
            fitting = max(_FEWEST_CALLS, min(fitting, _MOST_CALLS))
            if fitting <= 10 * calls:
                break
            calls = fitting // 5
        self._calls.setdefault(name, fitting)

    def measure(self, cell: Cell) -> Measurement:
        calls = self._calls.get(cell["operation"], _FEWEST_CALLS)
        timing, raw_output = self._time(cell, calls)
        operation, mode = _OPERATIONS[str(cell["operation"])]
        faults = []
        if mode and all_modes()[mode].uses_enclave:
            if timing.signer_hash != timing.built_signer_hash:
                faults.append(f"the enclave of {mode} differs from the server's. Run `smmlab up`")
            # A batch, then each call alone, and one before either.
            wanted = 2 * calls + 1 if operation == "sign" else 0
            if timing.signatures != wanted:
                faults.append(f"the enclave counted {timing.signatures} signatures, not {wanted}")
        metrics = {
            "time_per_call": timing.batch_seconds / calls,
            "ticks_per_call": timing.batch_ticks / calls,
            **dict(zip(_QUARTILES, timing.quartiles, strict=True)),
            "ticks_overhead": timing.overhead_ticks,
        }
        kept = {"calls", "signatures", "signer_hash", "signer_word_bits"}
        return Measurement(faults, metrics, timing.model_dump(include=kept), raw_output)

    def _time(self, cell: Cell, calls: int) -> tuple[_Timing, str]:
        operation, mode = _OPERATIONS[str(cell["operation"])]
        argv = [f"{self._testbed.paths.bin_dir}/smmlab-transitions", "--operation", operation]
        argv += ["--calls", str(calls)]
        if mode:
            argv += ["--mode", mode, "--key", self._testbed.keys.get(mode, "")]
        ran = self._testbed.shell.run(argv, timeout=60 + 20 * self._seconds)
        timing = read_answer(ran, _Timing, "cannot read the timing")
        return timing, f"$ {shlex.join(argv)}\n{ran.stdout}"


class _CountedCalls(_TimedCalls):
    def __init__(self, testbed: Testbed, settings: _CountSettings) -> None:
        super().__init__(testbed, settings)
        from smmlab.measure.counting.sample import SampleCounter  # NumPy is slow to load

        self._counter = SampleCounter(testbed, marked=True)
        self._calls = dict.fromkeys(_OPERATIONS, settings.calls)

    def warm_up(self, cell: Cell) -> None:
        self._counter.switch_on()

    def measure(self, cell: Cell) -> Measurement:
        return self._counter.measure(cell, lambda: self._take(cell), self._calls[cell["operation"]])

    def _take(self, cell: Cell) -> Measurement:
        with self._counter.window():
            return super().measure(cell)


_TIMED = Tool(
    own_factors={"operation": one_of("operation", "the call to time", _OPERATIONS)},
    metrics=_METRICS,
    settings=_Settings,
    attach=lambda testbed, given: _TimedCalls(testbed, _Settings.model_validate(given)),
    sample_seconds=lambda given: 2 * _Settings.model_validate(given).sample_seconds + 0.3,
    required=["operation"],
    mode_of=lambda cell: _OPERATIONS[str(cell["operation"])][1],
)
_COUNTED = replace(
    _TIMED,
    metrics=count_metrics("a call"),
    settings=_CountSettings,
    attach=lambda testbed, given: _CountedCalls(testbed, _CountSettings.model_validate(given)),
    sample_seconds=lambda _: 1,
)
TOOL = replace(_TIMED, counted=_COUNTED)
