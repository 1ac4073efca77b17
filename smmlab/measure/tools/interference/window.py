"""What smmlab-interfere saw in one window, and whether that was the schedule."""

import statistics
from bisect import bisect_right
from collections.abc import Iterator

from pydantic import BaseModel, Field

from smmlab.measure.tools.interference.sources import Source

Span = tuple[int, int]  # a start and a length, in ns
ONE_CORE, ALL_CORES = "one core", "all cores"
UNEXPECTED_SMIS = "SMIs arrived that the experiment did not raise"
OVERLONG = "the SMIs took over a quarter longer than the schedule says"
# Entering SMM takes over 1 ms under KVM, and a busy controller delays a VM further.
_LATE_SHARE, _LATE_US = 0.25, 2000
# Intel allows the fastest timer 0.6 ms either way, and it is restarted only in the handler.
_TIMER_RANGE = (0.5, 1.7)
_QUIET_SHARE = 0.1  # of the time between SMIs, for which the thread may stand still


class Window(BaseModel):
    """None is what the host does not report."""

    wall_ns: int = Field(gt=0)
    done: int
    ticks_per_us: float = Field(gt=0)
    overran: bool
    billed_ns: int
    source_billed_ns: int
    signatures: int
    signer_hash: str
    signer_word_bits: int
    handled: int | None = None
    cpu_counted: int | None = None
    awake_ticks: int | None = None
    deepest_idle_us: int | None = None
    smis: list[Span]
    gaps: list[Span]

    @property
    def counted(self) -> int | None:
        """By the handler or else by the CPU, and never by the caller."""
        return self.cpu_counted if self.handled is None else self.handled

    def gaps_during(self, smi: Span) -> Iterator[Span]:
        start, length = smi
        at = max(0, bisect_right(self.gaps, (start, 0)) - 1)
        while at < len(self.gaps) and self.gaps[at][0] < start + length:
            if sum(self.gaps[at]) > start:
                yield self.gaps[at]
            at += 1

    def stopped_share(self, smi: Span) -> float:
        """Of that SMI's time, how much the spinning thread stood still."""
        overlaps = (min(sum(g), sum(smi)) - max(g[0], smi[0]) for g in self.gaps_during(smi))
        return sum(overlaps) / smi[1]

    def cores_stopped(self) -> str:
        """From SMIs raised on another core than the spinning thread's."""
        whole = [smi for smi in self.smis if smi[0] > 0 and sum(smi) < self.wall_ns]
        # A busy machine can stop a VM's other core too, so one SMI that did not is enough.
        if whole and min(map(self.stopped_share, whole)) < 0.5:
            return ONE_CORE
        inside = sum(self.stopped_share(smi) * smi[1] for smi in whole)
        between = sum(length for _, length in self.gaps) - inside
        is_quiet = between < _QUIET_SHARE * (self.wall_ns - sum(length for _, length in whole))
        return ALL_CORES if whole and is_quiet else "unknown"

    def cautions(self, source: Source) -> Iterator[str]:
        if source.kind != "timer" and (self.counted or 0) > len(self.smis):
            yield UNEXPECTED_SMIS
        if source.kind == "delay" and self._median_us > (1 + _LATE_SHARE) * source.stay_us:
            yield OVERLONG

    @property
    def _median_us(self) -> float:
        return statistics.median([length for _, length in self.smis] or [0]) / 1000

    def fell_behind(self, source: Source) -> bool:
        """Real work takes as long as it takes, so too few such SMIs are the host's limit."""
        return self.overran or (source.kind in ("sign", "slice") and self._surplus(source) < 0)

    def _planned(self, source: Source) -> int:
        periods = round(self.wall_ns / 1000 / source.period_us)
        return 0 if source.kind == "none" else periods * source.burst

    def _surplus(self, source: Source) -> int:
        """A window may end just before or after a burst, which counts as none."""
        surplus = len(self.smis) - self._planned(source)
        return surplus if abs(surplus) > max(source.burst, 0.02 * self._planned(source)) else 0

    def faults(self, source: Source) -> Iterator[str]:
        raised, periods = len(self.smis), self.wall_ns / 1000 / source.period_us
        if source.kind == "timer":
            if not _TIMER_RANGE[0] <= (self.counted or 0) / periods <= _TIMER_RANGE[1]:
                yield f"the timer raised {self.counted} SMIs, not about {periods:.0f}"
            return
        planned = self._planned(source)
        if self._surplus(source) or (planned and not raised):
            yield f"{raised} SMIs were raised, and the schedule has {planned}"
        if self.counted is not None and self.counted < raised:
            yield f"{raised} SMIs were raised, and only {self.counted} were counted"
        if self.signatures != raised * source.batch:
            yield f"the enclave counted {self.signatures} signatures, not {raised * source.batch}"
        if source.kind == "delay" and raised:
            took = self._median_us
            if not 0.98 * source.stay_us <= took <= (1 + _LATE_SHARE) * source.stay_us + _LATE_US:
                yield f"the SMIs took {took / 1000:.3g} ms, not {source.stay_us / 1000:g}"
