"""A tool that an experiment file defines: a shell command, and patterns that read its output."""

import math
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, JsonValue

from smmlab.core.errors import LabError, NotAvailableError
from smmlab.core.modes import all_modes
from smmlab.core.units import base_unit
from smmlab.measure.cpu_usage import CPU_METRICS, read_usage
from smmlab.measure.levels import TEXT, sizes_up_to
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import Measurement, Settings, Tool, find_tool
from smmlab.results.records import OWN_TOOL, Cell, Level, Metric, Plan

NAME = r"^[a-z][a-z0-9_]{0,39}$"
_SKIPPED = 77  # as in Automake and Meson
_SIZE = sizes_up_to(1 << 40)  # no page is made of it
_MAX_OUTPUT = 1 << 20
# Bounded on the host, so that a command which never stops printing cannot fill the controller.
_BOUNDED = f'set -o pipefail; "$@" 2>&1 | head --bytes={_MAX_OUTPUT + 1}'


def _one_group(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if groups != 1:
        raise ValueError(f"it needs one (group) around the number, and has {groups}")
    return pattern


def _without_nul(command: str) -> str:
    if "\0" in command:
        raise ValueError("a command cannot hold a NUL character")
    return command


def _as_list(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _unambiguous(unit: str) -> str:
    base_unit(unit)
    return unit


class OwnMetric(BaseModel):
    pattern: Annotated[str, AfterValidator(_one_group)] = Field(
        description="a regular expression that matches once, with one group around the number"
    )
    unit: Annotated[str, AfterValidator(_unambiguous)] = Field(
        min_length=1, description="as the command prints it, such as ms, MB/s or 1/s"
    )
    better: Literal["higher", "lower"] | None = Field(None, description="which way is better")
    label: str = Field("", description="its name in the report")


class OwnTool(BaseModel):
    packages: Annotated[
        list[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.+-]*[a-z0-9+]$")]],
        BeforeValidator(_as_list),
    ] = Field([], description="Debian packages to install on the host")
    command: Annotated[str, AfterValidator(_without_nul)] = Field(
        min_length=1,
        description="a bash script, run as root on the host, with each factor as a $variable",
    )
    metrics: dict[Annotated[str, Field(pattern=NAME)], OwnMetric] = Field(
        min_length=1, description="by name; the first is the main one"
    )
    public: Annotated[list[str], BeforeValidator(_as_list)] = Field(
        [], description="factors whose levels hold no secret, so that every output may show them"
    )


class OwnSettings(BaseModel):
    sample_seconds: float = Field(1, gt=0, le=86400, description="how long it takes, for estimates")
    timeout_seconds: float = Field(600, gt=0, le=86400, description="when it is stopped")


def tool_of(plan: Plan) -> Tool:
    if plan.tool != OWN_TOOL:
        return find_tool(plan.tool).for_metric(plan.main_metric)
    names = [*(factor.name for factor in plan.factors), *plan.fixed]
    return own_tool(OwnTool.model_validate(plan.own_tool), names)


def own_tool(definition: OwnTool, factors: Collection[str]) -> Tool:
    metrics = {
        name: Metric(
            label=metric.label or name.replace("_", " ").capitalize(),
            unit=base_unit(metric.unit)[0],
            better=metric.better,
            main=index == 0,
        )
        for index, (name, metric) in enumerate(definition.metrics.items())
    }
    return Tool(
        own_factors={name: _SIZE if name == "size" else TEXT for name in factors},
        metrics=metrics | {name: cpu for name, cpu in CPU_METRICS.items() if name not in metrics},
        settings=OwnSettings,
        attach=partial(_Command, definition),
        sample_seconds=lambda given: OwnSettings.model_validate(given).sample_seconds,
        mode_of=_lab_mode,
    )


def _lab_mode(cell: Cell) -> Level | None:
    return cell["mode"] if cell.get("mode") in all_modes() else None


class _Command:
    def __init__(self, definition: OwnTool, testbed: Testbed, settings: Settings) -> None:
        self._definition = definition
        self._testbed = testbed
        self._settings = OwnSettings.model_validate(settings)

    def prepare(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        if not (cells and (packages := self._definition.packages)):
            return {}
        self._testbed.controls.install(packages)
        listing = self._testbed.shell.run(["dpkg-query", "--show", *packages]).stdout
        return {"tool_packages": dict(line.split("\t") for line in listing.splitlines())}

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        pass

    def warm_up(self, cell: Cell) -> None:
        self.measure(cell)

    def measure(self, cell: Cell) -> Measurement:
        shell, inside = self._testbed.shell, self._testbed.inside
        variables = [f"{name}={level}" for name, level in cell.items()]
        if mode := _lab_mode(cell):
            variables.append(f"SERVER={inside.address}:{inside.ports[str(mode)]}")
        script = ["bash", "-euo", "pipefail", "-c", self._definition.command]
        before = read_usage(shell)
        ran = shell.run(
            ["bash", "-c", _BOUNDED, "bash", "env", "--", *variables, *script],
            timeout=self._settings.timeout_seconds,
        )
        metrics = read_usage(shell).cpu_use_since(before)
        raw_output = f"$ {shlex.join([*variables, *script])}\n{ran.stdout}"
        said = ran.stdout.strip().rpartition("\n")[2][-300:]
        if ran.status == _SKIPPED:
            raise NotAvailableError(said or "the command skipped this cell")
        try:
            if ran.timed_out:
                raise LabError("the command timed out; settings.timeout_seconds allows more")
            if len(ran.output) > _MAX_OUTPUT:
                raise LabError(f"the command printed over the limit of {_MAX_OUTPUT >> 20} MiB")
            if ran.status != 0:
                raise LabError(f"the command failed with status {ran.status}: {said}")
            for name, metric in self._definition.metrics.items():
                metrics[name] = _read_metric(name, metric, ran.stdout)
        except LabError as error:
            return Measurement([str(error)], raw_output=raw_output)
        return Measurement(metrics=metrics, raw_output=raw_output)


def _read_metric(name: str, metric: OwnMetric, output: str) -> float:
    found = re.findall(metric.pattern, output, re.MULTILINE)
    if len(found) != 1:
        raise LabError(f"the pattern of {name} matches the output {len(found)} times, not once")
    try:
        value = float(found[0]) * base_unit(metric.unit)[1]
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise LabError(f"the pattern of {name} found {found[0][:60]!r}, which is no plain number")
    return float(f"{value:.15g}")  # scaling leaves noise in the last digit
