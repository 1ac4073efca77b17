"""The levels of the factor `source`: what raises SMIs, and on what schedule."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from smmlab.core.errors import unknown
from smmlab.core.units import SHORT_TIME_UNITS, read_microseconds
from smmlab.measure.levels import Levels
from smmlab.results.records import Level

NO_SMIS = "none"
# Those of Delgado and Karavanic (2013), who give SPECTRE no rate.
_NAMED = {
    "short": "0.11ms every 2ms",
    "sliced": "8 x 5ms every 1s",
    "long": "100ms every 1s",
    "hypercheck": "40ms every 1s",
    "hypersentry": "35ms every 8s",
    "spectre": "32ms every 1s",
}
_TIMER_US = (1500, 16_000, 32_000, 64_000)
_TIME = rf"(\d{{1,7}}(?:\.\d{{1,3}})? ?(?:{'|'.join(SHORT_TIME_UNITS)}))"
_DELAY = re.compile(rf"(?:(\d{{1,4}}) ?[x\N{{MULTIPLICATION SIGN}}] ?)?{_TIME} every {_TIME}")
_TIMER = re.compile(rf"timer {_TIME}")
_SIGN = re.compile(r"sign (\d{1,6}) ?/ ?s(?: in (\d{1,4}))?")
_FORMS = "`8 x 5ms every 1s`, `timer 16ms` or `sign 200/s in 4`"
_SHORTEST_PERIOD_US, _LONGEST_PERIOD_US, _LONGEST_STAY_US = 200, 60 * 10**6, 10**6
_LONGEST_BURST, _LARGEST_BATCH = 100, 32
_MOST_DUTY = 0.9


@dataclass(frozen=True)
class Source:
    kind: Literal["none", "delay", "timer", "sign", "slice"]
    period_us: int = 10**6
    burst: int = 1
    stay_us: int = 0
    batch: int = 0
    pages: int = 0

    @property
    def arguments(self) -> list[str]:
        """Of smmlab-interfere."""
        amount = _TIMER_US.index(self.period_us) if self.kind == "timer" else self.stay_us
        flags = {
            "source": self.kind,
            "period-us": self.period_us,
            "burst": self.burst,
            "amount": self.batch or self.pages or amount,
        }
        return [f"--{name}={value}" for name, value in flags.items()]


def source_of(level: Level) -> Source:
    return _parse(_NAMED.get(str(level), str(level)))[1]


def _read(typed: str) -> str:
    text = " ".join(typed.lower().split())
    return text if text in _NAMED else _parse(text)[0]


def _parse(text: str) -> tuple[str, Source]:
    """Returns the source's usual spelling too."""
    if text == NO_SMIS:
        return text, Source("none")
    if found := _DELAY.fullmatch(text):
        return _delay_source(
            int(found[1] or 1), read_microseconds(found[2]), read_microseconds(found[3])
        )
    if found := _TIMER.fullmatch(text):
        period = read_microseconds(found[1])
        if period not in _TIMER_US:
            raise ValueError(f"the chipset's timer takes {', '.join(map(spelled, _TIMER_US))}")
        return f"timer {spelled(period)}", Source("timer", period)
    if found := _SIGN.fullmatch(text):
        return _sign_source(int(found[1]), int(found[2] or 1))
    raise ValueError(f"{unknown('source', text, [NO_SMIS, *_NAMED])} Or write it as {_FORMS}")


def _delay_source(burst: int, stay: int, period: int) -> tuple[str, Source]:
    if not 1 <= burst <= _LONGEST_BURST:
        raise ValueError(f"a burst has 1 to {_LONGEST_BURST} SMIs")
    if stay > _LONGEST_STAY_US:
        raise ValueError(f"an SMI lasts at most {spelled(_LONGEST_STAY_US)}")
    _check_period(period)
    if burst * stay > _MOST_DUTY * period:
        raise ValueError(f"{spelled(burst * stay)} is over {_MOST_DUTY:.0%} of {spelled(period)}")
    name = f"{spelled(stay)} every {spelled(period)}"
    return f"{burst} x {name}" if burst > 1 else name, Source("delay", period, burst, stay)


def _sign_source(rate: int, batch: int) -> tuple[str, Source]:
    if not rate or not 1 <= batch <= _LARGEST_BATCH:
        raise ValueError(f"sign at 1/s or more, in batches of 1 to {_LARGEST_BATCH}")
    period = round(10**6 * batch / rate)
    _check_period(period)
    return f"sign {rate}/s in {batch}", Source("sign", period, batch=batch)


def _check_period(period: int) -> None:
    if not _SHORTEST_PERIOD_US <= period <= _LONGEST_PERIOD_US:
        raise ValueError(
            f"SMIs would come every {spelled(period)}, and the limits are "
            f"{spelled(_SHORTEST_PERIOD_US)} and {spelled(_LONGEST_PERIOD_US)}"
        )


def spelled(micro: int) -> str:
    return f"{micro // 10**6}s" if micro and micro % 10**6 == 0 else f"{Decimal(micro) / 1000}ms"


SOURCE = Levels(
    f"what raises SMIs: a named schedule, or {_FORMS}",
    _read,
    [NO_SMIS, *_NAMED, "8 x 5ms every 1s", "timer 16ms", "sign 200/s in 4"],
    lambda level: _NAMED.get(str(level), ""),
)
