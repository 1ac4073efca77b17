"""Saying how far a host's measurement has come."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from smmlab.core.units import duration_label
from smmlab.results.records import Sample, Status

_QUIET_SECONDS = 10


class ProgressMeter:
    """Its clock starts with the first sample, so that the first warm-up is not taken for pace."""

    def __init__(
        self, cells: int, repetitions: int, say: Callable[[str], None], earlier: Sequence[Sample]
    ) -> None:
        self.repetitions = repetitions
        self._cells = cells
        self._say = say
        self._done = Counter(each.status for each in earlier)
        self._in_repetition = Counter(each.repetition for each in earlier)
        self._earlier = len(earlier)
        self._started: float | None = None
        self._last_said = time.monotonic()

    def start(self) -> None:
        self._started = self._started or time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started if self._started else 0

    def advance(self, status: Status, repetition: int) -> None:
        self._done[status] += 1
        self._in_repetition[repetition] += 1
        done, total, now = self._done.total(), self._cells * self.repetitions, time.monotonic()
        if done < total and now - self._last_said < _QUIET_SECONDS:
            return
        self._last_said = now
        parts = [f"{done} of {total} samples done"]
        if self._done["invalid"]:
            parts.append(f"{self._done['invalid']} invalid")
        if done < total:
            cell = self._in_repetition[repetition]
            parts.append(f"cell {cell} of {self._cells} in repetition {repetition}")
            pace = self.seconds / (done - self._earlier)
            parts.append(f"about {duration_label(pace * (total - done))} left")
        self._say(", ".join(parts))
