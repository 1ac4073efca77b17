"""Knowing what has changed under results/, at a cost that does not grow with the history."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inotify_simple import INotify, flags

Stamp = dict[str, tuple[int, int]]  # each file's time of change and size, by its path
_EVENTS = flags.CREATE | flags.DELETE | flags.MODIFY | flags.MOVED_FROM | flags.MOVED_TO
_EVENTS |= flags.DELETE_SELF | flags.MOVE_SELF
_UNWATCHED = ("raw", "report")  # no page depends on them without a sample changing too
# The kernel does not see what another machine writes to a network file system.
_TRUSTED_SECONDS = 60


class ResultsWatch:
    """It reads the folders again only after the kernel has reported a change, or if it cannot."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._stamps: dict[str, Stamp] = {}
        self._changes = 0
        self._trusted_until = 0.0
        self._lock = threading.Lock()
        self._events: INotify | None = None
        with suppress(OSError):  # the user's limit may have been reached
            self._events = INotify()

    @property
    def version(self) -> int:
        """It changes whenever anything does."""
        self.stamps()
        return self._changes

    def stamps(self) -> dict[str, Stamp]:
        """By the name of each folder or file in results/."""
        with self._lock:
            if not self._events or self._events.read(0) or time.monotonic() > self._trusted_until:
                self._trusted_until = time.monotonic() + _TRUSTED_SECONDS
                found = {e.name: dict(self._files(e, 2)) for e in self._entries(self._results)}
                self._changes += found != self._stamps
                self._stamps = found
            return self._stamps

    def measured_since(self, time_ns: int) -> list[str]:
        """The runs whose plan or samples have been written since then, the latest last."""
        written = {
            name: max(stamp.get(file, (0, 0))[0] for file in ("run.json", "samples.jsonl"))
            for name, stamp in self.stamps().items()
        }
        recent = [name for name in written if written[name] >= time_ns]
        return sorted(recent, key=lambda name: (written[name], name))

    def _files(self, entry: os.DirEntry[str], depth: int) -> Iterator[tuple[str, tuple[int, int]]]:
        with suppress(OSError):  # it has just gone
            if not entry.is_dir():
                yield entry.name, (entry.stat().st_mtime_ns, entry.stat().st_size)
            elif depth:
                for inner in self._entries(entry.path):
                    folder = f"{inner.name}/" if inner.is_dir() else ""
                    yield from ((folder + n, stamp) for n, stamp in self._files(inner, depth - 1))

    def _entries(self, folder: Path | str) -> list[os.DirEntry[str]]:
        """The folder is watched before it is read, so that no change falls between the two."""
        try:
            if self._events:
                self._events.add_watch(folder, _EVENTS)
        except OSError:
            self._trusted_until = 0
        with suppress(OSError), os.scandir(folder) as entries:
            return [e for e in entries if e.name[0] != "." and e.name not in _UNWATCHED]
        return []
