"""Naming stored files that cannot be used. Readers report them here, and go on with the rest."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab


@dataclass(frozen=True)
class Damage:
    """`cause` completes a sentence that begins with the path. It never quotes the file."""

    path: Path
    cause: str
    fix: str = "restore it from a backup, or move it out of results/"

    def __str__(self) -> str:
        return f"{self.path} {self.cause}"

    def within(self, lab: Lab) -> str:
        """Without the lab's own path, for text that others may read."""
        return f"{self.path.relative_to(lab.root)} {self.cause}"

    def folder_name(self, lab: Lab) -> str:
        return self.path.relative_to(lab.results).parts[0]


class DamagedError(UsageError):
    def __init__(self, damage: Damage) -> None:
        super().__init__(f"{damage}. To go on, {damage.fix}")
        self.damage = damage


class DamageWarning(UserWarning):
    """A stored file, or part of one, was left out."""


def _warn(damage: Damage) -> None:
    warnings.warn(str(damage), DamageWarning, stacklevel=1)


_listener: ContextVar[Callable[[Damage], None]] = ContextVar("listener", default=_warn)


def report_damage(*found: Damage) -> None:
    for damage in found:
        _listener.get()(damage)


@contextmanager
def collected_damage(show: Callable[[Damage], None] | None = None) -> Iterator[list[Damage]]:
    """Each damage that is reported meanwhile goes into the list once, and nowhere but `show`."""
    found: list[Damage] = []
    seen: set[Damage] = set()

    def add(damage: Damage) -> None:
        if damage in seen:
            return
        seen.add(damage)
        found.append(damage)
        if show:
            show(damage)

    token = _listener.set(add)
    try:
        yield found
    finally:
        _listener.reset(token)


@contextmanager
def skipping_damage() -> Iterator[None]:
    try:
        yield
    except DamagedError as error:
        report_damage(error.damage)


def copy_damage(copy: Path, original: Path) -> Damage:
    cause = f"is a copy of {original.name}, and is not counted"
    return Damage(copy, cause, "move the copy out of results/")
