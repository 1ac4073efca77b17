"""A report's folder. Its list of files tells what may be reused, replaced or removed."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from smmlab.core.errors import UsageError
from smmlab.core.files import write_atomically

_LISTING = "files.json"
_OWN_PATH = re.compile(r"index\.html|(figures|tables)/[a-z0-9-]+\.[a-z]+")
_LONGEST_NAME = 120
_ADVICE = "Move it, or name another folder with --out"


class ReportFolder:
    """Nothing is written until `commit`, and nothing that a report did not write is touched."""

    def __init__(self, path: Path, *, shared: bool) -> None:
        """Unless it is `shared` with a user's files, whatever is in a report's way is replaced."""
        self._path, self._shared = path, shared
        self._earlier = self._read_listing()
        self._files: dict[str, tuple[bytes, str]] = {}
        self._stems: set[str] = set()

    def claim(self, folder: str, name: str) -> str:
        """A path without a suffix, which no other figure or table has."""
        plain = unicodedata.normalize("NFKD", name).lower()
        slug = "-".join(re.findall(r"[a-z0-9]+", plain))[:_LONGEST_NAME] or "unnamed"
        stem, number = f"{folder}/{slug}", 1
        while stem in self._stems:
            number += 1
            stem = f"{folder}/{slug}-{number}"
        self._stems.add(stem)
        return stem

    def add(self, stem: str, by_kind: Mapping[str, bytes], recipe: str = "") -> None:
        self._files |= {f"{stem}.{kind}": (content, recipe) for kind, content in by_kind.items()}

    def add_unless_there(
        self, stem: str, kinds: Sequence[str], recipe: str, make: Callable[[], Mapping[str, bytes]]
    ) -> Mapping[str, bytes]:
        """`recipe` stands for all that the files depend on."""
        kept = {kind: found for kind in kinds if (found := self._kept(f"{stem}.{kind}", recipe))}
        by_kind = kept if len(kept) == len(kinds) else make()
        self.add(stem, by_kind, recipe)
        return by_kind

    def commit(self) -> None:
        for name in self._files:
            if self._shared and name not in self._earlier and (self._path / name).exists():
                raise UsageError(f"{self._path / name} is not a report's own file. {_ADVICE}")
        listing = {name: [_digest(data), recipe] for name, (data, recipe) in self._files.items()}
        # Listed before they are written, so that an interrupted report leaves none unclaimed.
        self._write_listing({**self._earlier, **listing})
        for name, (content, _) in self._files.items():
            write_atomically(self._path / name, content, durably=False)
        for name in self._earlier.keys() - listing.keys():
            (self._path / name).unlink(missing_ok=True)
        self._write_listing(listing)

    def _kept(self, name: str, recipe: str) -> bytes | None:
        path = self._path / name
        if name not in self._earlier or not path.is_file():
            return None
        content = path.read_bytes()
        return content if self._earlier[name] == [_digest(content), recipe] else None

    def _read_listing(self) -> dict[str, list[str]]:
        path = self._path / _LISTING
        if not path.exists():
            return {}
        try:
            listed = json.loads(path.read_bytes())["smmlab report"]
            return {name: made for name, made in listed.items() if _OWN_PATH.fullmatch(name)}
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            if not self._shared:
                return {}
            raise UsageError(f"{path} is not a report's list of files. {_ADVICE}") from None

    def _write_listing(self, listing: Mapping[str, list[str]]) -> None:
        content = json.dumps({"smmlab report": listing}, indent=1, sort_keys=True)
        write_atomically(self._path / _LISTING, content + "\n")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
