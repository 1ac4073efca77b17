"""The inventory's `integrity_` variables."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from smmlab.core.inventory import Variables, variable
from smmlab.core.units import read_microseconds

MOST_SLICE_PAGES = 256
_INTERVALS_US = range(1000, 10**6 + 1)


def interval_microseconds(text: str) -> int:
    if (microseconds := read_microseconds(text)) not in _INTERVALS_US:
        raise ValueError("the interval between slices must be from 1ms to 1s")
    return microseconds


def _interval(value: object) -> str:
    interval_microseconds(str(value))
    return str(value)


# YAML reads a bare `off` as false.
MonitorMode = Annotated[
    Literal["off", "report", "refuse"],
    BeforeValidator(lambda value: "off" if value in (False, "False") else value),
]
Slice = Annotated[int, Field(ge=1, le=MOST_SLICE_PAGES)]
Interval = Annotated[str, BeforeValidator(_interval)]
USUAL_SLICE, USUAL_INTERVAL = 4, "20ms"


class MonitorSettings(Variables):
    """Check a fresh verdict of the integrity monitor in SMM"""

    integrity_monitor: MonitorMode = variable(
        "off", "off, report, or refuse, with which a change to the kernel ends all signing."
    )
    integrity_slice: Slice = variable(
        USUAL_SLICE, "The most pages of the kernel that one SMI checks."
    )
    integrity_interval: Interval = variable(
        USUAL_INTERVAL, "The time from one slice to the next, from 1ms to 1s."
    )

    @property
    def has_monitor(self) -> bool:
        return self.integrity_monitor != "off"
