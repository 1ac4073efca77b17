"""Opening an experiment's file for the form, and saving it without losing anyone's work."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from smmlab.core.errors import UsageError, unknown
from smmlab.core.files import locked, write_atomically
from smmlab.core.places import Lab
from smmlab.core.yaml_document import MAX_FILE_BYTES
from smmlab.experiment.load import named_experiments

NEW_FILE = b"""# yaml-language-server: $schema=schema.json
---
tool: h2load
factors:
  mode: [nginx, smm]
baseline: nginx
"""
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}")
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@dataclass(frozen=True)
class OpenedFile:
    """`content` is as it was when the form was opened. A new experiment has no name."""

    name: str
    content: bytes

    @classmethod
    def of(cls, lab: Lab, name: str) -> Self:
        with experiment_path(lab, name).open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise UsageError(f"{name} is over the limit of {MAX_FILE_BYTES >> 10} KiB")
        return cls(name, content)

    @property
    def text(self) -> str:
        return re.sub(r"\r\n?", "\n", self._decoded)

    def encoded(self, text: str) -> bytes:
        """With the file's own encoding and line endings."""
        if text == self.text:
            return self.content
        ending = re.search(r"\r\n?|\n|$", self._decoded)
        text = text.replace("\n", (ending and ending[0]) or "\n")
        return self._mark + text.encode(_MARKS.get(self._mark, "utf-8"))

    def save(self, lab: Lab, name: str, text: str) -> None:
        """Under another name, it makes a copy. A shipped experiment's copy takes its place."""
        if not _NAME.fullmatch(name) and name != (self.name or None):
            raise UsageError("give it a name of up to 60 letters, digits, dots, - and _")
        lab.experiments.mkdir(exist_ok=True)
        with locked(lab.experiments):
            path = lab.experiments / f"{name}.yml"
            if name in named_experiments(lab):
                if name != self.name:
                    raise UsageError(f"there is already an experiment {name}. Choose another name")
                if self.of(lab, name) != self:
                    raise UsageError(
                        f"{name} has been changed since you opened it, so it was not saved. "
                        "Save yours under another name, or open the file again"
                    )
                if (found := experiment_path(lab, name)).parent == lab.experiments:
                    path = found.resolve()  # so that a link stays one
            mode = path.stat().st_mode & 0o777 if path.exists() else 0o644
            write_atomically(path, self.encoded(text), mode)

    @property
    def _mark(self) -> bytes:
        return next(filter(self.content.startswith, _MARKS), b"")

    @property
    def _decoded(self) -> str:
        try:
            return self.content.removeprefix(self._mark).decode(_MARKS.get(self._mark, "utf-8"))
        except UnicodeError:
            raise UsageError(f"{self.name} is not UTF-8 text. Save it as that") from None


def experiment_path(lab: Lab, name: str) -> Path:
    """Only by its name, so that no address can lead to another file."""
    path = named_experiments(lab).get(name)
    if path is None:
        raise UsageError(unknown("experiment", name, sorted(named_experiments(lab))))
    target = path.resolve()
    if target.is_relative_to(lab.state.resolve()) or target.suffix not in (".yml", ".yaml"):
        raise UsageError(f"{path} is a link to a file that is no experiment")
    return path
