"""Judging a sample by the state of the machines around it, and waiting for them to recover."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from smmlab.core.units import duration_label
from smmlab.measure.sensors import Reading, Sensors
from smmlab.measure.testbed import Testbed
from smmlab.results.records import Conditions

_COOLER_BY_CELSIUS = 10
_COOL_ENOUGH_CELSIUS = 60


@dataclass(frozen=True)
class RetryLimits:
    attempts: int = 3
    poll_seconds: float = 10
    wait_seconds: float = 300
    total_seconds: float = 1800  # for one host in one run


@dataclass
class Observation:
    host: Conditions | None = None
    load_host: Conditions | None = None
    faults: list[str] = field(default_factory=list)
    cool_to: dict[str, float] = field(default_factory=dict)


class ConditionMonitor:
    def __init__(self, testbed: Testbed, limits: RetryLimits, say: Callable[[str], None]) -> None:
        self._testbed = testbed
        self._retry_limits = limits
        self._say = say
        shells = {testbed.host: testbed.shell}
        if testbed.load_is_another_laptop:
            shells[testbed.load.name] = testbed.load.shell
        self._sensors = {name: Sensors(sh, testbed.paths.sysfs) for name, sh in shells.items()}
        self._seconds_left = limits.total_seconds
        self._waited_in_vain = False

    @contextmanager
    def observe(self) -> Iterator[Observation]:
        """The observation is filled in when the block ends."""
        seen = Observation()
        before = {name: sensors.read() for name, sensors in self._sensors.items()}
        yield seen
        for name, sensors in self._sensors.items():
            after = sensors.read()
            conditions = _conditions(before[name], after)
            reported = None if conditions == Conditions() else conditions
            if name == self._testbed.host:
                seen.host = reported
            else:
                seen.load_host = reported
            if conditions.on_mains is False:
                seen.faults.append(f"{name} ran on its battery")
            if conditions.throttled:
                causes = _limits(before[name], after) or ["it overheated"]
                seen.faults.append(f"{name}'s CPU was throttled: {', '.join(causes)}")
                if hot := conditions.temperature_celsius:
                    seen.cool_to[name] = max(hot - _COOLER_BY_CELSIUS, _COOL_ENOUGH_CELSIUS)
        if not seen.faults:
            self._waited_in_vain = False

    def recover(self, spoiled: Observation, attempt: int) -> bool:
        """Wait for the machines, and return whether another attempt is worth making."""
        seconds = min(self._retry_limits.wait_seconds, self._seconds_left)
        if attempt >= self._retry_limits.attempts or seconds <= 0 or self._waited_in_vain:
            return False
        self._say(f"{'; '.join(spoiled.faults)}. Waiting up to {duration_label(seconds)}")
        started = time.monotonic()
        while True:
            with self.observe() as idle:
                time.sleep(self._retry_limits.poll_seconds)
            waited = time.monotonic() - started
            if waited >= seconds or not (idle.faults or self._still_hot(spoiled)):
                break
        self._seconds_left -= waited
        self._waited_in_vain = bool(idle.faults)
        return not idle.faults

    def _still_hot(self, spoiled: Observation) -> bool:
        return any(
            (self._sensors[name].read().celsius or 0) > goal
            for name, goal in spoiled.cool_to.items()
        )


def _conditions(before: Reading, after: Reading) -> Conditions:
    both = (before, after)
    # One event shows in the counter of each CPU that it slowed, and in its package's.
    rises = [
        count - before.throttle_counts[path]
        for path, count in after.throttle_counts.items()
        if path in before.throttle_counts
    ]
    events = max(rises, default=None)
    can_tell = bool(rises or before.limits or after.limits)
    return Conditions(
        temperature_celsius=max((each.celsius for each in both if each.celsius), default=None),
        frequency_hz=min((each.hertz for each in both if each.hertz), default=None),
        throttle_events=events,
        throttled=bool(events or _limits(before, after)) if can_tell else None,
        on_mains=min((each.on_mains for each in both if each.on_mains is not None), default=None),
    )


def _limits(*readings: Reading) -> list[str]:
    return sorted({name for each in readings for name, holds in each.limits.items() if holds})
