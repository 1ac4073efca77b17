"""The fields of an experiment's form. They come from the file's format and from its tool."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from smmlab.core.yaml_document import Document, DocumentError
from smmlab.core.yaml_edit import yaml_text
from smmlab.experiment.file_format import Design, Part
from smmlab.measure.levels import Levels
from smmlab.measure.own_tool import OwnSettings, OwnTool
from smmlab.measure.tool import TOOLS, Tool, find_tool
from smmlab.results.labels import plain_level
from smmlab.results.records import OWN_TOOL

# A line of text; levels with commas between; many lines of text; or YAML.
Kind = Literal["line", "levels", "lines", "yaml"]
WHAT, FACTORS, SAMPLING, MORE = "What to measure", "Factors", "Sampling", "More"
_KINDS: dict[str, Kind] = {"command": "lines", "metrics": "yaml", "packages": "levels"}
_KINDS |= {"public": "levels", "exclude": "yaml", "quick": "yaml"}
_KINDS |= {"factors": "yaml", "fixed": "yaml"}
_EXAMPLES = {
    "command": 'openssl speed -seconds 1 -evp "$cipher"',
    "metrics": "rate: {pattern: '([\\d.]+)k$', unit: kB/s, better: higher}",
    "factors": "cipher: [aes-128-gcm, chacha20]",
    "exclude": "- {mode: process, size: 1MiB}",
    "quick": "repetitions: 2",
}


@dataclass(frozen=True)
class Field:
    """`place` has its keys in the file. A factor's is under `factors`, even if it is held fixed."""

    place: tuple[str, ...]
    group: str
    hint: str
    kind: Kind = "line"
    choices: Mapping[str, str] | None = None  # each value, with its label
    examples: Sequence[str] = ()
    model: type[BaseModel] | None = None  # that which can judge its value alone
    levels: Levels | None = None

    @property
    def name(self) -> str:
        return ".".join(self.place)

    @property
    def example(self) -> str:
        return _EXAMPLES.get(self.place[-1], "") if self.kind in ("yaml", "lines") else ""

    def shown(self, value: object) -> str:
        """A value of the file, as it would be typed here."""
        if value is None or value == "":
            return ""
        if self.kind == "levels":
            return yaml_text(value if isinstance(value, list) else [value], flow=True)[1:-1]
        if isinstance(value, str):
            return value
        return yaml_text(value, flow=self.kind != "yaml")

    def read(self, text: str) -> object:
        """None if it is empty. It raises DocumentError."""
        if not text.strip():
            return None
        if self.kind == "levels":
            text = text.strip().rstrip(",")
            return _parsed(text if text[:1] + text[-1:] == "[]" else f"[{text}]")
        if self.kind == "yaml" or (self.name == "baseline" and ": " in text):
            return _parsed(text)
        return text.strip()

    def check(self, value: Any) -> None:
        """The planner stops at its first fault. This finds those that lie in one field alone."""
        document = Document(Path(), may_be_empty=True, content=b"")
        try:
            for level in value if self.levels else ():
                if self.levels and isinstance(level, str):
                    self.levels.read(level)
            if self.model:
                document.validated(self.model, {self.place[-1]: value})
        except ValueError as error:
            raise document.error((), str(error)) from None
        except DocumentError as error:
            if error.place[0] == self.place[-1]:  # and not that another is missing
                raise


def fields_of(tool_name: str, metric: str) -> list[Field]:
    """It raises ValueError or UsageError if there is no such tool, or its file has a fault."""
    tools = {name: name for name in TOOLS.names()} | {OWN_TOOL: "a command of your own"}
    fields = [
        _key("description", WHAT),
        Field(("tool",), WHAT, "what takes the samples", choices=tools),
    ]
    settings: type[BaseModel] = OwnSettings
    if tool_name == OWN_TOOL:
        fields += _of_model(OwnTool, "tool", WHAT)
        fields += [_key("metric", WHAT), _key("factors", FACTORS), _key("fixed", FACTORS)]
    else:
        tool = find_tool(tool_name)
        settings = tool.for_metric(metric).settings
        fields += [_metric(tool), *_factors(tool)]
    return [
        *fields,
        _key("baseline", SAMPLING),
        *(_key(name, SAMPLING) for name in ("repetitions", "precision", "budget")),
        *_of_model(settings, "settings", SAMPLING),
        *(_key(name, MORE) for name in ("exclude", "quick")),
    ]


def _key(name: str, group: str) -> Field:
    hint = Part.model_fields[name].description or ""
    model = Design if name in Design.model_fields else None
    return Field((name,), group, hint, _KINDS.get(name, "line"), model=model)


def _of_model(model: type[BaseModel], key: str, group: str) -> Iterator[Field]:
    for name, declared in model.model_fields.items():
        usual = declared.default if isinstance(declared.default, str | int | float) else ""
        said = [declared.description, f"{usual} by default" if usual != "" else ""]
        hint = "; ".join(filter(None, said))
        kind = _KINDS.get(name, "line") if model is OwnTool else "line"
        yield Field((key, name), group, hint, kind, model=model)


def _metric(tool: Tool) -> Field:
    metrics = {**tool.metrics, **(tool.counted.metrics if tool.counted else {})}
    usual = next(metric.label for metric in tool.metrics.values() if metric.main)
    choices = {name: metric.label for name, metric in metrics.items() if metric.better}
    hint = "what the report leads with. The others are kept too"
    return Field(("metric",), WHAT, hint, choices={"": f"{usual} (the default)"} | choices)


def _factors(tool: Tool) -> Iterator[Field]:
    usual = tool.defaults({})
    for name, levels in tool.factors.items():
        hint = levels.summary + ("; required" if name in tool.required else "")
        if name in usual:
            hint += f"; {plain_level(name, usual[name])} by default"
        examples = [yaml_text([str(level)], flow=True)[1:-1] for level in levels.examples]
        yield Field(("factors", name), FACTORS, hint, "levels", examples=examples, levels=levels)


def _parsed(text: str) -> object:
    """By the reader of files, so that what it would refuse there is refused here."""
    nested = "value:\n" + textwrap.indent(text, "  ")
    return Document(Path(), content=nested.encode()).content["value"]
