"""A file that someone hands us, and the text in it."""

import io
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import JsonValue

from smmlab.core.errors import UsageError
from smmlab.core.text import escape_controls

MAX_FILE_BYTES = 1 << 30
# Of what is read whole. h2load's JSON is one line, with every request's time.
MAX_TEXT_BYTES = 64 << 20
MAX_LINE = 1 << 20
_UNDECODED = re.compile("[\udc80-\udcff]")


def with_texts(value: JsonValue, change: Callable[[str], str]) -> JsonValue:
    """With every string changed, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [with_texts(each, change) for each in value]
    if isinstance(value, dict):
        return {change(key): with_texts(each, change) for key, each in value.items()}
    return value


@dataclass(frozen=True)
class InputFile:
    name: str
    path: Path
    saved: datetime

    def error(self, cause: object, line: int | None = None) -> UsageError:
        place = self.name if line is None else f"{self.name}, line {line}"
        return UsageError(escape_controls(f"{place}: {cause}"))

    def start(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(4)

    def lines(self, longest: int = MAX_LINE) -> Iterator[str]:
        encoding = json.detect_encoding(self.start())
        with self.path.open(encoding=encoding, errors="surrogateescape") as stream:
            yield from self._checked(stream, longest)

    def _checked(self, stream: io.TextIOBase, longest: int) -> Iterator[str]:
        number = 0
        try:
            while line := stream.readline(longest + 1):
                number += 1
                if "\0" in line:
                    raise self.error("it holds a NUL byte, so it is binary or damaged", number)
                if _UNDECODED.search(line):
                    raise self.error(
                        "this is not UTF-8 text; save it as CSV or text in UTF-8", number
                    )
                if len(line) > longest:
                    raise self.error(f"it is over the limit of {longest:,} characters", number)
                yield line.removeprefix("\N{BYTE ORDER MARK}")  # joined files have several
        except UnicodeError as error:
            raise self.error(f"it is cut short or damaged: {error}") from error


@contextmanager
def opened(name: str) -> Iterator[InputFile]:
    """`-` is standard input. What is not a plain file is copied, to be read more than once."""
    path = Path(name)
    with ExitStack() as stack:
        try:
            if name == "-" or not path.is_file():
                given = sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb"))
                copy = stack.enter_context(tempfile.NamedTemporaryFile())
                while copy.tell() <= MAX_FILE_BYTES and (block := given.read(1 << 20)):
                    copy.write(block)
                copy.flush()
                path = Path(copy.name)
            status = path.stat()
            saved = datetime.fromtimestamp(int(status.st_mtime), UTC)
            source = InputFile("standard input" if name == "-" else name, path, saved)
            source.start()
        except OSError as error:
            raise UsageError(escape_controls(f"cannot read {name}: {error.strerror}")) from error
        if status.st_size == 0:
            raise source.error("it is empty", 1)
        if status.st_size > MAX_FILE_BYTES:
            raise source.error(f"it is over the limit of {MAX_FILE_BYTES >> 30} GiB; split it")
        yield source
