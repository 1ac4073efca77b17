"""The JSON Schema of experiment files. `python -m smmlab.experiment.schema` prints it."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from smmlab.core.extensions import use_lab
from smmlab.core.places import Lab
from smmlab.experiment.file_format import Design, Part
from smmlab.measure.levels import Levels
from smmlab.measure.own_tool import NAME, OwnMetric, OwnSettings, OwnTool
from smmlab.measure.tool import TOOLS, find_tool

Schema = dict[str, object]
# An editor's YAML reads 1.2 as a number and `on` as true; smmlab reads every value as text.
_SCALAR: Schema = {"type": ["string", "number", "boolean"]}
_TEXT: Schema = {"type": "string"}


def experiment_schema() -> Schema:
    tools = {name: find_tool(name) for name in TOOLS.names()}
    metric = _keys(OwnMetric, unit=_SCALAR)
    own_tool = _keys(OwnTool, packages=_one_or_more(_TEXT), metrics=_named(metric))
    design: dict[str, Schema] = {
        "factors": {"type": "object", "additionalProperties": _one_or_more(_SCALAR)},
        "fixed": {"type": "object", "additionalProperties": _SCALAR},
        "exclude": {"type": ["array", "object"], "items": {"type": "object"}},
        "repetitions": {"type": "integer", "minimum": 1},
        "precision": {"type": ["string", "number"]},
        "budget": _TEXT,
        "settings": {"type": "object"},
    }
    part = _keys(
        Part,
        **design,
        tool={"anyOf": [{"enum": list(tools)}, own_tool]},
        baseline={"anyOf": [_SCALAR, {"type": "object", "maxProperties": 1}]},
        metric=_TEXT,
        quick=_keys(Design, **design),
    )
    part["allOf"] = [
        *(
            _for_tool({"const": name}, (tool.counted or tool).settings, tool.factors)
            for name, tool in tools.items()
        ),
        _for_tool({"type": "object"}, OwnSettings, None),
    ]
    one = {"$ref": "#/definitions/part"}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "smmlab experiment",
        "definitions": {"part": part},
        "if": {"required": ["parts"]},
        "then": _closed({"parts": {"type": "object", "additionalProperties": one}}),
        "else": one,
    }


def _for_tool(
    tool: Schema, settings: type[BaseModel], factors: Mapping[str, Levels] | None
) -> Schema:
    known = {"settings": _keys(settings)}
    if factors:
        levels = {name: {**_SCALAR, "examples": list(f.examples)} for name, f in factors.items()}
        for key, shape in (("factors", _one_or_more), ("fixed", dict)):
            known[key] = _closed(
                {
                    name: {**shape(levels[name]), "description": f.summary}
                    for name, f in factors.items()
                }
            )
    return {"if": {"properties": {"tool": tool}}, "then": {"properties": known}}


def _keys(model: type[BaseModel], **shapes: Schema) -> Schema:
    """The model's own keys and descriptions, with `shapes` where YAML differs from Python."""
    found = model.model_json_schema()
    properties = {
        name: {**shapes.get(name, own), "description": own["description"]}
        for name, own in found["properties"].items()
    }
    return {**_closed(properties), "required": found.get("required", [])}


def _closed(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(properties), "additionalProperties": False}


def _named(shape: Schema) -> Schema:
    return {"type": "object", "propertyNames": {"pattern": NAME}, "additionalProperties": shape}


def _one_or_more(shape: Schema) -> Schema:
    return {"anyOf": [shape, {"type": "array", "items": shape, "minItems": 1}]}


if __name__ == "__main__":
    with use_lab(Lab(Path.cwd())):
        print(json.dumps(experiment_schema(), indent=1))
