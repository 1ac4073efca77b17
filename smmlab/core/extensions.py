"""A lab's own boards, measuring tools and power drivers, which are found beside the shipped ones.

A process works on one lab. So the command line and each plugin name it once, with `use_lab`.
"""

import hashlib
import importlib
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab

Value = TypeVar("Value")
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*", re.IGNORECASE)
_lab: Lab | None = None
_clear_caches: list[Callable[[], None]] = []


class MissingLibraryError(UsageError, ImportError):
    """A lab's own module imports what is not installed."""


@contextmanager
def use_lab(lab: Lab) -> Iterator[None]:
    before = _lab
    _switch_to(lab)
    try:
        yield
    finally:
        _switch_to(before)


def lab_in_use() -> Lab | None:
    return _lab


def _switch_to(lab: Lab | None) -> None:
    global _lab
    _lab = lab
    for clear in _clear_caches:
        clear()


def cached_for_lab(function: Callable[..., Value]) -> Callable[..., Value]:
    cached = cache(function)
    _clear_caches.append(cached.cache_clear)
    return cached


def own_files(pattern: str) -> list[Path]:
    """Those of the lab in use, without hidden files and Python's own."""
    found = sorted(_lab.root.glob(pattern)) if _lab else []
    return [path for path in found if not path.name.startswith((".", "_"))]


def check_own_name(path: Path, name: str, kind: str, taken: Collection[str]) -> None:
    if name in taken:
        raise UsageError(f"{path}: smmlab already has a {kind} named {name}. Rename yours")
    if not _NAME.fullmatch(name):
        raise UsageError(f"{path}: a {kind}'s name may have only letters, digits, - and _")


@dataclass(frozen=True)
class Modules:
    """Things that are each one Python file, in a package of ours or in a folder of the lab."""

    kind: str
    package: str
    folder: str
    defines: str
    base: type
    reserved: Collection[str] = ()

    def shipped(self) -> list[str]:
        path = importlib.import_module(self.package).__path__
        return [module.name for module in pkgutil.iter_modules(path)]

    def own(self) -> dict[str, Path]:
        paths = own_files(f"{self.folder}/*.py")
        for path in paths:
            check_own_name(path, path.stem, self.kind, [*self.shipped(), *self.reserved])
        return {path.stem: path for path in paths}

    def names(self) -> list[str]:
        return [*self.shipped(), *self.own()]

    def load(self, name: str) -> ModuleType:
        if not (path := self.own().get(name)):
            return importlib.import_module(f"{self.package}.{name}")
        module = _run_file(path)
        defined = getattr(module, self.defines, None)
        if not issubclass(defined if isinstance(defined, type) else type(defined), self.base):
            raise UsageError(f"{path} must define {self.defines}, as a {self.base.__name__}")
        return module


@cached_for_lab
def _run_file(path: Path) -> ModuleType:
    """Not by an import, so that `__sha256__` is that of the very text that ran."""
    source = path.read_bytes()
    module = ModuleType(f"{path.parent.name}.{path.stem}")
    vars(module).update(__file__=str(path), __sha256__=hashlib.sha256(source).hexdigest())
    sys.modules[module.__name__] = module  # where dataclasses and pydantic look for its names
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        kind = MissingLibraryError if isinstance(error, ImportError) else UsageError
        raise kind(_explain(path, error)) from None
    return module


def _explain(path: Path, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    cause = str(error)
    if isinstance(error, SyntaxError) and not lines:
        lines, cause = [error.lineno], error.msg
    place = f"{path}, line {lines[-1]}" if lines and lines[-1] else str(path)
    return f"{place}: {type(error).__name__}: {cause}"
