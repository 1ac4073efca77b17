"""A file given to `import`, and the lines of text in it."""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from smmlab.core.errors import UsageError

MAX_FILE_BYTES = 1 << 30
# Of what is read whole. h2load's JSON is one line, with every request's time.
MAX_TEXT_BYTES = 64 << 20
MAX_LINE = 1 << 20
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class InputFile:
    name: str
    path: Path
    saved: datetime

    def error(self, cause: object, line: int | None = None) -> UsageError:
        place = self.name if line is None else f"{self.name}, line {line}"
        return UsageError(f"{place}: {cause}")

    def start(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(4)

    def lines(self, longest: int = MAX_LINE) -> Iterator[str]:
        with self.path.open(
            encoding=json.detect_encoding(self.start()), errors="surrogateescape"
        ) as stream:
            try:
                for number, line in enumerate(iter(lambda: stream.readline(longest + 1), ""), 1):
                    if "\0" in line:
                        raise self.error("it holds a NUL byte, so it is binary or damaged", number)
                    if _UNDECODED.search(line):
                        cause = "this is not UTF-8 text; save it as CSV or text in UTF-8"
                        raise self.error(cause, number)
                    if len(line) > longest:
                        raise self.error(f"it is over the limit of {longest:,} characters", number)
                    yield line.removeprefix("\N{BYTE ORDER MARK}")  # joined files have several
            except UnicodeError as error:
                raise self.error(f"it is cut short or damaged: {error}") from error


@contextmanager
def open_input(name: str) -> Iterator[InputFile]:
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
            raise UsageError(f"cannot read {name}: {error.strerror}") from error
        if status.st_size == 0:
            raise source.error("it is empty", 1)
        if status.st_size > MAX_FILE_BYTES:
            raise source.error(f"it is over the limit of {MAX_FILE_BYTES >> 30} GiB; split it")
        yield source
