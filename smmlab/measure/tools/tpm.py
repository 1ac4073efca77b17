"""The time of a TPM's operations, taken on the host by smmlab-tpm."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field, JsonValue

from smmlab.measure.levels import one_of
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import Measurement, Tool, read_answer
from smmlab.results.records import Cell, Metric

_OPERATIONS = {
    "extend": "of the debug PCR, 16",
    "get-random": "32 bytes",
    "seal": "32 bytes to two PCRs",
    "unseal": "with its encrypted policy session",
    "quote": "of eight PCRs, with P-256",
    "sign": "a digest, as mode tpm does",
    "gen": "make a key, and seal it",
    "use": "unseal, sign and wipe, as mode sealed does",
    "use-reseal": "the same, and then seal",
}
_LAUNCHES = {"skinit": "SKINIT", "smx": "SENTER"}  # by the CPU's flag


class _Settings(BaseModel):
    sample_seconds: float = Field(1, ge=0.01, le=60, description="at least three calls are timed")


class _Timing(BaseModel):
    calls: int = Field(gt=0)
    nanoseconds: int = Field(gt=0)


class _TpmTimer:
    def __init__(self, testbed: Testbed, settings: _Settings) -> None:
        self._testbed, self._seconds = testbed, settings.sample_seconds

    def prepare(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        flags = self._testbed.shell.run(["grep", "-m1", "^flags", "/proc/cpuinfo"]).stdout.split()
        offered = (name for flag, name in _LAUNCHES.items() if flag in flags)
        return {"late_launch_instruction": next(offered, None)}

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        """Samples last a time, not a number of calls."""

    def warm_up(self, cell: Cell) -> None:
        """Each sample leaves its own first call out."""

    def measure(self, cell: Cell) -> Measurement:
        argv = [f"{self._testbed.paths.bin_dir}/smmlab-tpm", "time", str(cell["operation"])]
        argv.append(str(round(1000 * self._seconds)))
        ran = self._testbed.shell.run(argv, timeout=120 + 2 * self._seconds)
        timing = read_answer(ran, _Timing, "cannot read the timing")
        metrics = {"time_per_call": timing.nanoseconds / 1e9 / timing.calls}
        raw_output = f"$ {shlex.join(argv)}\n{ran.stdout}"
        return Measurement([], metrics, {"calls": timing.calls}, raw_output)


_OPERATION = one_of("operation", "what the TPM is asked", _OPERATIONS)
TOOL = Tool(
    own_factors={"operation": replace(_OPERATION, note=lambda level: _OPERATIONS[str(level)])},
    metrics={"time_per_call": Metric(label="Time for a call", unit="s", better="lower", main=True)},
    settings=_Settings,
    attach=lambda testbed, given: _TpmTimer(testbed, _Settings.model_validate(given)),
    sample_seconds=lambda given: _Settings.model_validate(given).sample_seconds + 0.5,
    required=["operation"],
    mode_of=lambda _: "tpm",
)
