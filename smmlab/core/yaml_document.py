"""A YAML file read as plain text values, whose errors name their line."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from smmlab.core.errors import UsageError, unknown
from smmlab.core.yaml_faults import pasted_fault

MAX_FILE_BYTES = 64 << 10
_MERGE = "tag:yaml.org,2002:merge"

_CAUSES = {
    "missing": "this key is required",
    "dict_type": "expected `key: value` lines under it",
    "model_type": "expected `key: value` lines under it",
    "string_type": "expected one value, not a list or `key: value` lines. Quote text with : or {",
    "too_short": "it needs at least 1 entry",
}

Place = tuple[str | int, ...]
Pairs = Sequence[tuple[yaml.Node, yaml.Node]]
Model = TypeVar("Model", bound=BaseModel)


class DocumentError(UsageError):
    """`path` is the file to edit, and `place` has the keys that lead to the fault."""

    def __init__(self, path: Path, after_path: str, place: Place = (), cause: str = "") -> None:
        super().__init__(f"{path}{after_path}")
        self.path, self.place, self.cause = path, place, cause
        self.without_path = after_path.lstrip(",: ")


class Document:
    """Scalars stay text until a field reads them, so YAML never guesses that 1.2 is a float."""

    def __init__(
        self,
        path: Path,
        example: str = "tool: h2load",
        *,
        may_be_empty: bool = False,
        content: bytes | None = None,
    ) -> None:
        """With `content`, the file is not read, and need not exist yet."""
        self.path = path
        self._lines: dict[Place, int] = {}
        self._unquoted: set[Place] = set()
        try:
            if content is None:
                with path.open("rb") as stream:
                    content = stream.read(MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                raise self.error((), f"the file is over the limit of {MAX_FILE_BYTES >> 10} KiB")
            root = yaml.compose(content, yaml.SafeLoader)
            if may_be_empty and (root is None or root.value == ""):
                root = yaml.compose("{}", yaml.SafeLoader)
            if not isinstance(root, yaml.MappingNode):
                raise self.error((), f"expected `key: value` lines, such as `{example}`")
            self.content = self._mapping(root.value, ())
        except OSError as error:
            raise self.error((), error.strerror or str(error)) from error
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            cause = ", ".join(filter(None, (error.context, error.problem)))
            if pasted := pasted_fault(error):
                line, cause = f", line {pasted[0]}", pasted[1]
            cause = f"not valid YAML: {cause}"
            raise DocumentError(path, f"{line}: {cause}", (), cause) from error
        except yaml.YAMLError as error:
            raise self.error((), f"not UTF-8 text: {str(error).splitlines()[0]}") from error
        except (ValueError, OverflowError) as error:
            raise self.error((), "not valid YAML: a \\u escape names no character") from error
        except RecursionError as error:
            raise self.error((), "values are nested too deeply") from error

    def error(self, place: Place, cause: str) -> UsageError:
        nearest = (place[:length] for length in range(len(place), 0, -1))
        line = next((f", line {self._lines[at]}" for at in nearest if at in self._lines), "")
        keys = ".".join(part for part in place if isinstance(part, str))
        said = f"{keys}: {cause}" if keys else cause
        return DocumentError(self.path, f"{line}: {said}", place, cause)

    def is_unquoted(self, place: Place) -> bool:
        """Whether the place holds a single value that was written without quotes."""
        return place in self._unquoted

    def validated(self, model: type[Model], value: object, place: Place = ()) -> Model:
        if isinstance(value, Mapping):
            for key in value:
                if key not in model.model_fields:
                    raise self.error((*place, key), unknown("key", key, model.model_fields))
            # Such as `exclude:` with every line under it commented out.
            value = {
                key: given
                for key, given in value.items()
                if given != "" or model.model_fields[key].is_required()
            }
        try:
            return model.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            cause = _CAUSES.get(first["type"], first["msg"].removeprefix("Value error, "))
            if first["type"] == "string_pattern_mismatch":
                cause = f"{str(first['input'])[:60]!r} is no name here: write it in small letters"
            inner = (part for part in first["loc"] if part != "[key]")
            raise self.error((*place, *inner), cause) from error

    def _plain(self, node: yaml.Node, place: Place) -> object:
        if len(self._lines) > MAX_FILE_BYTES:
            raise self.error((), "its aliases expand to too many values")
        if isinstance(node, yaml.ScalarNode):
            if not node.style:
                self._unquoted.add(place)
            node.value.encode()  # half of a surrogate pair could never be printed or stored
            return node.value if node.style in ("'", '"') else node.value.strip()
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node.value, place)
        if joined := _split_by_mistake(node.value):
            cause = f"if {joined} is one value, quote it; if two, put a space after the comma"
            raise self.error(place, cause)
        items = []
        for index, item in enumerate(node.value):
            self._lines[*place, index] = item.start_mark.line + 1
            items.append(self._plain(item, (*place, index)))
        return items

    def _mapping(self, pairs: Pairs, place: Place) -> dict[str, object]:
        entries: dict[str, object] = {}
        for key, value in self._merged(pairs, place):
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(place, "a key must be a plain word")
            inner = (*place, key.value)
            earlier = self._lines.get(inner)
            self._lines[inner] = key.start_mark.line + 1
            if earlier is not None:
                raise self.error(inner, f"duplicate key, first given on line {earlier}")
            entries[key.value] = self._plain(value, inner)
        return entries

    def _merged(self, pairs: Pairs, place: Place) -> Pairs:
        """`<<: *name` adds the keys of another mapping that this one lacks."""
        own = [(key, value) for key, value in pairs if key.tag != _MERGE]
        sources = [value for key, value in pairs if key.tag == _MERGE]
        if not sources:
            return own
        if len(sources) > 1 or not isinstance(sources[0], yaml.MappingNode):
            raise self.error(place, "write `<<` once, with one alias of `key: value` lines")
        stated = {key.value for key, _ in own if isinstance(key, yaml.ScalarNode)}
        inherited = self._merged(sources[0].value, place)
        return [
            *(p for p in inherited if not (isinstance(p[0].value, str) and p[0].value in stated)),
            *own,
        ]


def _split_by_mistake(items: Sequence[yaml.Node]) -> str | None:
    """In brackets, YAML splits 1,500 and isolcpus=2,3 at their commas."""
    gaps = list(pairwise(items))
    tight = [
        f"{left.value},{right.value}"
        for left, right in gaps
        if all(isinstance(each, yaml.ScalarNode) and not each.style for each in (left, right))
        and right.start_mark.index == left.end_mark.index + 1
    ]
    # [1,2,4] and [128,256,512] are plainly lists.
    number = r"\d+,\d+" if len(tight) < len(gaps) else r"\d+,0\d\d"
    number += r"|\d\d?,\d{3}" if len(gaps) == 1 else ""
    return next((text for text in tight if re.fullmatch(rf"{number}|.*=.*,[^=]*", text)), None)
