"""From what is typed in the form to a file's text, with its plans or each fault's field."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.core.yaml_document import Document, DocumentError, Place
from smmlab.core.yaml_edit import with_content
from smmlab.experiment.load import Experiment, experiment_of
from smmlab.provision.variants.of_runs import variants_of_plan
from smmlab.results.records import OWN_TOOL, VARIANT, Plan
from smmlab.web.form_fields import Field, fields_of

TEXT = "text"  # the field that holds a whole file
ELSEWHERE = ""  # stands for a field, for a fault that lies in none


class TextForm:
    """The whole file in one field. It takes any file, even one that has faults."""

    def __init__(self, lab: Lab, name: str, text: str) -> None:
        self._lab, self._path = lab, Path(f"{name or 'new'}.yml")
        self.text = text
        self.has_all_typed = True  # whether `text` has, so that another view would lose nothing
        self.errors: dict[str, str] = {}
        self.experiment: Experiment | None = None

    @property
    def plans(self) -> list[Plan]:
        return self.experiment.full_plans if self.experiment else []

    def plan(self) -> None:
        try:
            found = experiment_of(Document(self._path, content=self.text.encode()))
            for plan in found.full_plans:
                variants_of_plan(self._lab, plan)
            self.experiment = found
        except LabError as error:
            self._note(error)

    def _note(self, error: LabError) -> None:
        self.errors[TEXT] = self._in_full(error)

    def _in_full(self, error: LabError) -> str:
        if isinstance(error, DocumentError) and error.path in (self._path, Path()):
            return error.without_path
        return str(error)


class FieldForm(TextForm):
    """One part of a file. It raises LabError if the file's shape does not fit the fields."""

    def __init__(self, lab: Lab, name: str, text: str, part: str, typed: Mapping[str, str]) -> None:
        super().__init__(lab, name, text)
        self._content: Any = Document(self._path, may_be_empty=True, content=text.encode()).content
        parts = _mapping(self._content, "parts")
        self.parts = list(parts)
        self.part = part if part in parts else next(iter(parts), "")
        self._place = ("parts", self.part) if parts else ()
        self._old = _mapping(parts, self.part) if parts else self._content
        for key in ("factors", "fixed", "settings"):
            _mapping(self._old, key)
        self._tool = typed.get("tool", self._old_tool)
        metric = typed.get("metric", str(self._old.get("metric", "")))
        try:
            self.fields = fields_of(self._tool, metric)
        except ValueError as error:
            raise LabError(str(error)) from None
        self.values = {field.name: self._typed(field, typed) for field in self.fields}

    @property
    def plans(self) -> list[Plan]:
        at = self.parts.index(self.part) if self.parts else 0
        return super().plans[at : at + 1]

    @property
    def unused_factors(self) -> list[Field]:
        """The first is left out, so that the form always shows one."""
        factors = [field for field in self.fields if field.levels]
        return [field for field in factors[1:] if not self.values[field.name]]

    def plan(self) -> None:
        new, self.has_all_typed = self._kept(), False
        for field in self.fields:
            try:
                self._apply(field, new)
            except DocumentError as error:
                inner = ".".join(key for key in error.place[1:] if isinstance(key, str))
                self.errors[field.name] = f"{inner}: {error.cause}" if inner else error.cause
        if self.errors:
            return
        if self._tool != OWN_TOOL:
            self._hold_fixed(new)
        for key in ("factors", "fixed", "settings"):
            if new.get(key) == {} != self._old.get(key):
                del new[key]
        if self.parts:
            new = {**self._content, "parts": {**self._content["parts"], self.part: new}}
        try:
            self.text = with_content(self.text, new)
        except LabError as error:
            self._note(error)
        else:
            self.has_all_typed = True
            super().plan()

    @property
    def _old_tool(self) -> str:
        tool = self._old.get("tool")
        return OWN_TOOL if isinstance(tool, dict) else str(tool or "")

    def _stated(self, field: Field, part: Mapping[str, Any]) -> object:
        key, *inner = field.place
        if key == "tool" and not inner:
            return self._old_tool
        if field.levels:
            return {**_mapping(part, "fixed"), **_mapping(part, "factors")}.get(inner[0])
        value = part.get(key)
        return (value.get(inner[0]) if isinstance(value, dict) else None) if inner else value

    def _typed(self, field: Field, typed: Mapping[str, str]) -> str:
        """A field that the browser has yet to show has the file's value, if the tool is its own."""
        is_same_tool = self._tool == self._old_tool
        stated = field.shown(self._stated(field, self._old)) if is_same_tool else ""
        text = typed.get(field.name, stated).replace("\r\n", "\n")
        is_of_another_tool = field.choices and text not in field.choices and text != stated
        return "" if is_of_another_tool else text

    def _kept(self) -> dict[str, Any]:
        """The part, without what only another tool or metric has."""
        new: dict[str, Any] = copy.deepcopy(self._old)
        names = {field.name for field in self.fields}
        if self._tool != self._old_tool:
            new["tool"] = {} if self._tool == OWN_TOOL else self._tool
            for key in ("factors", "fixed"):
                new[key] = {k: v for k, v in _mapping(new, key).items() if f"factors.{k}" in names}
        if self._tool != self._old_tool or self.values["metric"] != self._old.get("metric", ""):
            settings = _mapping(new, "settings").items()
            new["settings"] = {k: v for k, v in settings if f"settings.{k}" in names}
        return new

    def _apply(self, field: Field, new: dict[str, Any]) -> None:
        """A field that was not touched keeps its lines in the file."""
        text, stated = self.values[field.name], field.shown(self._stated(field, new))
        if field.kind == "line":
            stated = stated.replace("\n", "")  # as a browser does
        if field.name == "tool" or text.strip() == stated.strip():
            return
        value = field.read(text)
        if value is not None:
            field.check(value)
        holder, key = new, field.place[-1]
        if len(field.place) > 1:
            holder = new[field.place[0]] = _mapping(new, field.place[0])
        if field.levels:
            _mapping(new, "fixed").pop(key, None)
        if value is None:
            holder.pop(key, None)
        else:
            holder[key] = value

    def _hold_fixed(self, new: dict[str, Any]) -> None:
        """A factor that is given one level is held fixed, unless the baseline may need it."""
        factors, baseline = _mapping(new, "factors"), new.get("baseline")
        for name, levels in list(factors.items()):
            is_needed = levels == [baseline] or (isinstance(baseline, dict) and name in baseline)
            is_lone = isinstance(levels, list) and len(levels) == 1 and len(factors) > 1
            if is_lone and not is_needed and name not in _mapping(self._old, "factors"):
                new["fixed"] = {**_mapping(new, "fixed"), name: factors.pop(name)[0]}

    def _note(self, error: LabError) -> None:
        name, cause = ELSEWHERE, self._in_full(error)
        if isinstance(error, DocumentError) and error.path == self._path:
            with suppress(LookupError):
                name, cause = self._field_of(error.place, error.cause)
        elif VARIANT in str(error) and f"factors.{VARIANT}" in self.values:
            name = f"factors.{VARIANT}"
        self.errors[name] = cause

    def _field_of(self, place: Place, cause: str) -> tuple[str, str]:
        """The innermost field that holds the place, and the cause with the keys below that."""
        if place[: len(self._place)] != self._place:
            raise LookupError(place)
        keys = [key for key in place[len(self._place) :] if isinstance(key, str)]
        if keys[0] == "fixed" and self._tool != OWN_TOOL:
            keys[0] = "factors"
        for length in range(len(keys), 0, -1):
            name, below = ".".join(keys[:length]), ".".join(keys[length:])
            if name in self.values or (name, below) == ("factors", ""):
                return name, f"{below}: {cause}" if below else cause
        raise LookupError(place)


def _mapping(holder: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = holder.get(key, {})
    if value != "" and not isinstance(value, dict):
        raise LabError(f"{key} needs `key: value` lines under it")
    return value or {}
