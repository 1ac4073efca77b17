"""Reading a file that the lab stored, and that a crash or a failing disk may have damaged since."""

from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from smmlab.core.errors import LabError

T = TypeVar("T")


class DamagedFileError(LabError):
    def __init__(self, path: Path, cause: str, advice: str) -> None:
        super().__init__(path, cause, advice)
        self.path, self.cause, self.advice = path, cause, advice

    @property
    def fault(self) -> str:
        return f"{self.path} is damaged: {self.cause}"

    def __str__(self) -> str:
        return f"{self.fault}. {self.advice}"


def read_json(path: Path, shape: type[T], advice: str) -> T | None:
    """`shape` is a model, or any other type that pydantic can check."""
    return read_stored(path, _adapter(cast(Hashable, shape)).validate_json, advice)


def read_stored(path: Path, parse: Callable[[bytes], T], advice: str) -> T | None:
    """None if there is no such file. `parse` raises ValueError, and `advice` says what to do."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DamagedFileError(path, f"it cannot be read ({error.strerror})", advice) from None
    try:
        return parse(content)
    except ValueError as error:
        raise DamagedFileError(path, _cause(content, error), advice) from None


def parse_text(content: bytes) -> str:
    """A parser for `read_stored` that accepts any text."""
    if not content or b"\0" in content:
        raise ValueError("not text")
    return content.decode()


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _cause(content: bytes, error: ValueError) -> str:
    """It never quotes the file, which may hold a secret."""
    if not content:
        return "it is empty"
    if b"\0" in content:
        return "it holds zeros in place of text"
    if not isinstance(error, ValidationError):
        return "it is cut short or garbled"
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return "it is cut short" if "EOF" in first["msg"] else f"it is garbled ({first['msg']})"
    field = ".".join(map(str, first["loc"])) or "its content"
    return f"{field} is wrong ({first['msg']})"
