"""Numbers, times and truth values as spreadsheets write them. ValueError says what to write."""

import math
import re
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from smmlab.core.units import read_size
from smmlab.experiment.importer.csv_rows import Table

_SPACING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_LARGEST = 1e100
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "1", "wahr", "vrai", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "no", "0", "falsch", "faux", "falso", "onwaar"), False),
}
_MAX_SIZE = 1 << 49
_MAX_REPETITION = 10**9
# In seconds, or down to nanoseconds. What may be a date and an hour, as 2026013123, is not one.
_UNIX_TIME = re.compile(r"@?(?!20[0-3]\d[01]\d[0-3])([12]\d{9})(?:\d{3}){0,3}(?:[.,]\d+)?")


class Numbers:
    """1,234 and 1.234 are read as the file's other values are."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def value(self, text: str) -> float:
        bare = _bare(text)
        marks = _possible_marks(bare)
        if either := _EITHER_WAY.fullmatch(bare):
            marks = [self._meaning_of(either[1], text)]
        try:
            number = float(bare.replace("," if marks[0] == "." else ".", "").replace(",", "."))
        except (IndexError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"the value {text[:60]!r} is not a number")
        if abs(number) > _LARGEST:
            raise ValueError(f"the value {text[:60]!r} is over the limit of {_LARGEST:g}")
        return number

    def level(self, factor: str, text: str) -> str:
        if factor == "size":
            number = self._whole(text)
            return size_level(text if number is None else str(number))
        # Elsewhere 0,1 may be a list.
        if re.fullmatch(r"\d+,\d+", text) and (factor in ("tls", "http") or self._marks == {","}):
            return text.replace(",", ".")
        return text

    def repetition(self, text: str) -> int:
        if text.isascii() and text.isdigit() and len(text) < len(str(_MAX_REPETITION)):
            return int(text)
        if (number := self._whole(text)) is not None and number < _MAX_REPETITION:
            return number
        raise ValueError(f"the repetition {text[:60]!r} is not a whole number under a billion")

    def _whole(self, text: str) -> int | None:
        if _EITHER_WAY.fullmatch(text) and not text.endswith("000"):
            text = text.replace(",", "").replace(".", "")  # no other reading is whole
        try:
            number = self.value(text)
        except ValueError:
            return None
        return int(number) if number.is_integer() and number >= 0 else None

    def _meaning_of(self, mark: str, text: str) -> str:
        """The decimal mark, given a value in which this one might also group thousands."""
        usual = "," if self._table.delimiter == ";" else "."
        if len(self._marks) == 1:
            return next(iter(self._marks))
        if mark == usual:
            return mark
        thousands, fraction = text.replace(mark, ""), f"{text}0"
        raise ValueError(f"the value {text!r} is ambiguous; write {thousands} or {fraction}")

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks of those values that can be read in only one way."""
        found = (_possible_marks(_bare(row["value"])) for _, row in self._table.rows())
        return {marks[0] for marks in found if len(marks) == 1}


def _bare(text: str) -> str:
    return _SPACING.sub("", text[:400]).replace("\N{MINUS SIGN}", "-")


def _possible_marks(text: str) -> list[str]:
    return [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(text)]


def is_absent(value: str) -> bool:
    """Whether a cell stands for no value: a blank, NA, nan, null, a dash or #DIV/0!."""
    return value.startswith("#") or not any(map(str.isdigit, value))


def size_level(text: str) -> str:
    return text if text == "0" else str(read_size(text, _MAX_SIZE))


def read_truth(column: str, text: str) -> bool:
    if (truth := _TRUTHS.get(text.lower())) is None:
        raise ValueError(f"{column} is {text[:60]!r}; write true or false")
    return truth


@lru_cache(maxsize=1024)
def read_time(text: str) -> datetime:
    """A time without a zone is in UTC. 01/02/2026 is refused, since it could be two dates."""
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    iso = re.sub(r"^(\d{4})/(\d\d)/(\d\d)", r"\1-\2-\3", text.upper().removesuffix("UTC").strip())
    try:
        time = datetime.fromisoformat(iso)
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        time = None
    if time is None or not 1970 <= time.year < 3000:
        raise ValueError(f"cannot read the time {text[:60]!r}; write it as 2026-01-31T23:59:00Z")
    return time
