"""What a section is made of. All text is plain: the page's template escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.plot import Plot

Tone = Literal["good", "fair", "bad", "none"]


@dataclass(frozen=True)
class Heading:
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False
    small: bool = False


@dataclass(frozen=True)
class Length:
    """A bar and its interval, each as a share of the longest bar that fits."""

    median: float
    low: float
    high: float
    reference: float  # where the baseline's bar ends
    colour: str
    partial: bool = False  # something is left out of it
    remark: str = ""  # a word or two, which stand for the entry's later notes


@dataclass(frozen=True)
class Entry:
    """`host` and `mode` let a reader filter out its row, or as a heading its column."""

    text: str
    notes: Sequence[str] = ()
    colour: str | None = None
    muted: bool = False
    tone: Tone = "none"
    value: Estimate | float | None = None  # unrounded and in `unit`, for the CSV
    unit: str = ""
    host: str | None = None
    mode: str | None = None
    bar: Length | None = None


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str | Entry]
    warning: bool = False

    @property
    def entries(self) -> list[Entry]:
        return _entries(self.items)


@dataclass(frozen=True)
class Table:
    """The first entry of each row is its heading. `source` says which runs it uses."""

    caption: str
    headings: Sequence[str | Entry]
    rows: Sequence[Sequence[Entry]]
    numeric: bool = False
    source: str = ""
    name: str = ""  # of its files, if not made from the caption

    @property
    def columns(self) -> list[Entry]:
        return _entries(self.headings)


@dataclass(frozen=True)
class Answer:
    """What a reader should take in first: sentences, and a table whose entries may have bars."""

    sentences: Sequence[Entry]
    table: Table | None


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Plot]


@dataclass(frozen=True)
class Facts:
    """Names and values, folded away under a summary."""

    summary: str
    facts: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Fold:
    """Blocks, folded away under a summary."""

    summary: str
    blocks: Sequence["Block"]
    opened: bool = False


@dataclass(frozen=True)
class About:
    """Blocks that a reader can filter out with their host."""

    host: str | None
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Bar:
    label: str
    percent: int
    tone: Tone


@dataclass(frozen=True)
class Card:
    """A verdict of a letter or two, with the scores behind it."""

    title: str
    detail: str
    badge: str
    caption: str
    tone: Tone
    bars: Sequence[Bar]
    blocks: Sequence["Block"]
    mode: str | None = None


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]


Block = Answer | Heading | Paragraph | Bullets | Table | Charts | Facts | Fold | About | Cards


def _entries(items: Sequence[str | Entry]) -> list[Entry]:
    return [Entry(item) if isinstance(item, str) else item for item in items]
