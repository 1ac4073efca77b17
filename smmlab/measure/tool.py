"""What a measuring tool provides, and how one is found by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar, cast

from pydantic import BaseModel, JsonValue, ValidationError

from smmlab.core.errors import LabError
from smmlab.core.extensions import Modules
from smmlab.hosts.shell import Completed
from smmlab.measure import tools
from smmlab.measure.levels import KERNEL_ARGUMENTS, VARIANTS, Levels
from smmlab.measure.testbed import Testbed
from smmlab.results.instruction_counts import COUNT_METRICS, INSTRUCTIONS
from smmlab.results.records import NO_TOOL, OWN_TOOL, VARIANT, Cell, Level, Metric

Settings = Mapping[str, JsonValue]
Answer = TypeVar("Answer", bound=BaseModel)
_NOT_FOUND = 127  # the shell's exit status
# The runner applies it and the variant, so every tool has them.
BOOT_FACTOR = "kernel_arguments"


@dataclass(frozen=True)
class Measurement:
    """Valid if it has no faults. A flag is a caution about a valid number."""

    faults: Sequence[str] = ()
    metrics: Mapping[str, float] = field(default_factory=dict)
    evidence: Mapping[str, JsonValue] = field(default_factory=dict)
    raw_output: str = ""
    flags: Sequence[str] = ()


class Instrument(Protocol):
    """A tool at work on one host. Its cells include the factors that are held fixed."""

    def prepare(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        """Make what the cells need. Returns the tool's own provenance."""

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        """Called with each valid sample of a run that is resumed, to size the rest alike."""

    def warm_up(self, cell: Cell) -> None:
        """Called for each cell before its first sample, and again after each reboot."""

    def measure(self, cell: Cell) -> Measurement:
        """Take one sample. A LabError makes it invalid; a HostLostError ends the run."""


@dataclass(frozen=True)
class Tool:
    own_factors: Mapping[str, Levels]
    metrics: Mapping[str, Metric]
    settings: type[BaseModel]
    attach: Callable[[Testbed, Settings], Instrument]
    sample_seconds: Callable[[Settings], float]  # roughly
    required: Sequence[str] = ()
    # The level of each factor that a file leaves out, given those that it states.
    defaults: Callable[[Mapping[str, Sequence[Level]]], Cell] = lambda _: {}
    # Why no host could run a cell.
    contradiction: Callable[[Cell], str | None] = lambda _: None
    # What a cell would need in order to give a metric, if it does not.
    metric_needs: Callable[[Cell, str], str | None] = lambda _cell, _metric: None
    # The mode that must be deployed for a cell.
    mode_of: Callable[[Cell], Level | None] = lambda cell: cell.get("mode")
    # The same tool, with instructions counted and no time kept.
    counted: "Tool | None" = None
    # For a lab's own tool, the factors whose levels hold no secret.
    public: Sequence[str] = ()
    # Of its file, if that is the lab's own. `find_tool` sets it.
    sha256: str = ""

    def for_metric(self, metric: str | None) -> "Tool":
        """A count as the main metric is how an experiment asks for counts."""
        return self.counted if self.counted and metric in self.counted.metrics else self

    @property
    def factors(self) -> Mapping[str, Levels]:
        return {**self.own_factors, BOOT_FACTOR: KERNEL_ARGUMENTS, VARIANT: VARIANTS}


def read_answer(ran: Completed, model: type[Answer], failure: str) -> Answer:
    """Parses the JSON that one of the lab's programs has printed on a host."""
    if ran.status == _NOT_FOUND:
        raise LabError(f"the host has no {ran.argv[0]}. Run `smmlab up`")
    try:
        return model.model_validate_json(ran.check().stdout)
    except ValidationError as error:
        raise LabError(f"{failure}: {ran.stdout[:200]!r}") from error


def count_metrics(each: str) -> dict[str, Metric]:
    """`each` is what they are counted for, such as "a request"."""
    labels = ("Instructions", "Instructions in SMM", "Instructions in the kernel", "SMIs")
    return {
        name: Metric(
            label=f"{label} for {each}", unit="1", better="lower", main=name == INSTRUCTIONS
        )
        for name, label in zip(COUNT_METRICS, labels, strict=True)
    }


TOOLS = Modules("tool", tools.__name__, "measuring_tools", "TOOL", Tool, (OWN_TOOL, NO_TOOL))


def find_tool(name: str) -> Tool:
    if name not in TOOLS.names():
        raise ValueError(
            f"there is no tool {name!r}; choose from {', '.join(TOOLS.names())}, "
            "or define your own with `command` and `metrics`"
        )
    module = TOOLS.load(name)
    tool = cast(Tool, module.TOOL)
    if not (sha256 := getattr(module, "__sha256__", "")):
        return tool
    counted = tool.counted and replace(tool.counted, sha256=sha256)
    return replace(tool, sha256=sha256, counted=counted)
