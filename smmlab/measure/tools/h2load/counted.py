"""h2load's samples, with their instructions counted and no time kept."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from pydantic import Field, JsonValue

from smmlab.measure.testbed import LoadHost, Testbed
from smmlab.measure.tool import Measurement
from smmlab.measure.tools.h2load.factors import Traffic
from smmlab.measure.tools.h2load.instrument import Load, LoadSettings, whole_rounds
from smmlab.results.records import Cell


class CountSettings(LoadSettings):
    requests: int = Field(20, ge=1, le=100_000, description="in each sample that is counted")


class CountedLoad(Load):
    """Every sample has as many requests, so that no count depends on the machine's speed."""

    def __init__(self, testbed: Testbed, settings: CountSettings) -> None:
        super().__init__(testbed, settings)
        from smmlab.measure.counting.sample import SampleCounter  # NumPy is slow to load

        self._counter = SampleCounter(testbed, marked=False)
        self._wanted_requests = settings.requests

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        pass

    def warm_up(self, cell: Cell) -> None:
        traffic = Traffic.of(cell)
        self._requests[traffic] = whole_rounds(traffic, self._wanted_requests)
        self._counter.switch_on()
        self._set_up(traffic, cold=True)

    def measure(self, cell: Cell) -> Measurement:
        take = super().measure
        requests = whole_rounds(Traffic.of(cell), self._wanted_requests)
        return self._counter.measure(cell, lambda: take(cell), requests)

    def _window(self) -> AbstractContextManager[None]:
        return self._counter.window()

    def _load(self, traffic: Traffic) -> LoadHost:
        return self._testbed.outside

    def _warming_requests(self, traffic: Traffic) -> int:
        """Each worker's first handshake also loads OpenSSL's algorithms."""
        return whole_rounds(traffic, self._wanted_requests)
