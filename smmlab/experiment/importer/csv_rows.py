"""Finding the table in a CSV file, however it was saved."""

import csv
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from smmlab.core.text import escape_controls
from smmlab.experiment.importer.input_file import MAX_TEXT_BYTES, InputFile
from smmlab.results.export.csv_table import FIXED_COLUMNS, TRAILING_COLUMNS, unguarded

_KNOWN = (*FIXED_COLUMNS, *TRAILING_COLUMNS)
_REQUIRED = [name for name in FIXED_COLUMNS if name not in ("mode", "size")]
_HEADINGS = {case(name) for name in _KNOWN for case in (str.lower, str.title, str.upper)}
_MAX_TITLE_LINES = 100
_MAX_COLUMNS = 200
_MAX_ENDINGS = 1000
Row = dict[str, str]


@dataclass(frozen=True)
class Table:
    source: InputFile
    delimiter: str
    title_lines: int

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Yields each row with its line. A further header starts a table, as in joined exports."""
        names: list[str] = []
        endings: set[str] = set()
        for line, cells, ended in self._records():
            # A row that starts like a comment is still data if its later columns are filled.
            remark = any(cells) and cells[0].startswith(("#", "```"))
            if not any(cells[len(names) // 2 :] if remark else cells):
                continue
            if _is_header(cells):
                names = self._names(cells, line)
                continue
            if len(cells) < len(names) or any(cells[len(names) :]):
                cause = f"it has {len(cells)} fields, and the header has {len(names)}"
                advice = "is it cut short?" if len(cells) < len(names) else "is a comma unquoted?"
                raise self.source.error(f"{cause}; {advice}", line)
            last = cells[len(names) - 1]
            if not ended and last not in endings and any(e.startswith(last) for e in endings):
                cause = f"the file ends at {last!r}, which looks cut short"
                raise self.source.error(f"{cause}; if it is whole, add a line break", line)
            if len(endings) < _MAX_ENDINGS:
                endings.add(last)
            yield line, dict(zip(names, cells, strict=False))

    def _records(self) -> Iterator[tuple[int, list[str], bool]]:
        """Yields each record's first line, its cells, and whether a line break ends it."""
        latest = ""

        def remembered() -> Iterator[str]:
            nonlocal latest
            for text in islice(self.source.lines(), self.title_lines, None):
                latest = text
                yield text

        reader = csv.reader(remembered(), delimiter=self.delimiter, skipinitialspace=True)
        line = self.title_lines + 1
        try:
            for cells in reader:
                yield line, list(map(_text, cells)), latest.endswith("\n")
                line = self.title_lines + reader.line_num + 1
        except csv.Error as error:
            raise self.source.error(f"{error}; is a quote left open?", line) from error

    def _names(self, cells: Sequence[str], line: int) -> list[str]:
        """A column with no name, such as pandas' index, is passed over."""
        recased = any(name.lower() in _KNOWN and name not in _KNOWN for name in cells)
        names = [name.lower() if recased else name for name in cells]
        while not names[-1]:
            names.pop()
        if absent := [name for name in _REQUIRED if name not in names]:
            raise self.source.error(f"the header has no column {', '.join(absent)}", line)
        if len(names) > _MAX_COLUMNS:
            raise self.source.error(f"it is over the limit of {_MAX_COLUMNS} columns", line)
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise self.source.error(f"the header has the column {twice[0]} twice", line)
        return names


def find_table(source: InputFile) -> Table | None:
    for number, text in enumerate(islice(source.lines(MAX_TEXT_BYTES), _MAX_TITLE_LINES)):
        for delimiter in ",;\t|":
            cells = next(csv.reader([text[:10000]], delimiter=delimiter, skipinitialspace=True), [])
            if _is_header([cell.strip() for cell in cells]):
                return Table(source, delimiter, number)
    return None


def _is_header(cells: Sequence[str]) -> bool:
    return len(_HEADINGS.intersection(cells)) >= len(_REQUIRED) // 2 + 1


@lru_cache(maxsize=1 << 16)
def _text(cell: str) -> str:
    # macOS may store an accent apart from its letter.
    return escape_controls(unicodedata.normalize("NFC", unguarded(cell.strip()).strip()))
