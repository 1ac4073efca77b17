"""Durations, sizes and other units: reading them, printing them, and converting them."""

import re
from collections.abc import Mapping
from decimal import Decimal

# Seconds in each unit.
SHORT_TIME_UNITS = {
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"), 1e-6),
    "ms": 1e-3,
    "s": 1,
}
_LONG_TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), 3600),
}
_BYTE_UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
_PREFIXES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9}
_SIZES = {
    **{f"{prefix}B": scale for prefix, scale in _PREFIXES.items()},
    **{f"{prefix}bit": scale / 8 for prefix, scale in _PREFIXES.items()},
    **_BYTE_UNITS,
}
_BASE_UNITS = {
    **{unit: ("s", scale) for unit, scale in (SHORT_TIME_UNITS | {"ns": 1e-9, "min": 60}).items()},
    **{unit: ("B", scale) for unit, scale in _SIZES.items()},
    **{f"{unit}/s": ("B/s", scale) for unit, scale in _SIZES.items()},
    **{f"{prefix}bps": ("B/s", scale / 8) for prefix, scale in _PREFIXES.items()},
    **{f"{prefix}Hz": ("1/s", scale) for prefix, scale in _PREFIXES.items()},
    "%": ("1", 0.01),
    "/s": ("1/s", 1),
}


def base_unit(unit: str) -> tuple[str, float]:
    """The unit in which a value is stored, and what to multiply it by. An unknown unit is kept."""
    if unit.removesuffix("/s") == "KB":
        raise ValueError(f"{unit} is ambiguous; write kB for 1000 bytes, or KiB for 1024")
    return _BASE_UNITS.get(unit, (unit, 1))


def read_seconds(value: object) -> float:
    advice = "write it with its unit, such as 90s, 20min or 2h"
    return float(_read_duration(str(value), _LONG_TIME_UNITS, advice))


def read_microseconds(text: str) -> int:
    advice = f"cannot read the time {text[:60]!r}; write it as 150us, 2ms or 1s"
    return round(_read_duration(text, SHORT_TIME_UNITS, advice) * 10**6)


def _read_duration(text: str, units: Mapping[str, float], advice: str) -> Decimal:
    """In seconds. Each caller has its own units, so that 5m typed for 5ms is refused."""
    found = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?(\D+)", text.strip().lower())
    if found is None or found[2] not in units:
        raise ValueError(advice)
    return Decimal(found[1]) * Decimal(str(units[found[2]]))


def read_size(text: str, most: int) -> int:
    scales = {unit.lower(): scale for unit, scale in _BYTE_UNITS.items()} | {"": 1}
    found = re.fullmatch(r"((?!0\d)\d{1,15}(?:\.\d{1,2})?)\s*([a-z]*)", text.strip().lower())
    if found is None or found[2] not in scales:
        # KB is 1000 to some people and 1024 to others, and 024 is the end of a split 1,024.
        raise ValueError(f"cannot read the size {text[:60]!r}; write it as 1024, 1KiB or 1MiB")
    size = Decimal(found[1]) * scales[found[2]]
    if size != int(size) or not 1 <= size <= most:
        raise ValueError(f"{text} is not a whole number of bytes from 1 to {size_label(most)}")
    return int(size)


def size_label(size: int) -> str:
    for unit in ("MiB", "KiB"):
        if size > 0 and size % _BYTE_UNITS[unit] == 0:
            return f"{size // _BYTE_UNITS[unit]} {unit}"
    return f"{size} B"


def duration_label(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
