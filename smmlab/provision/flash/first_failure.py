"""What failed on one host of a command, so that its other hosts are spared."""

from dataclasses import dataclass
from pathlib import Path

from smmlab.core.files import write_atomically


@dataclass(frozen=True)
class FirstFailure:
    """`folder` lasts as long as the command, and its workers share it."""

    folder: Path
    subject: str = "flash"

    @property
    def host(self) -> str | None:
        return self._file.read_text() if self._file.exists() else None

    def note(self, host: str) -> None:
        if not self.host:
            write_atomically(self._file, host)

    @property
    def _file(self) -> Path:
        return self.folder / f"failed-{self.subject}"
