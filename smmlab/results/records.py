"""What run.json and samples.jsonl hold. Readers ignore keys that they do not know."""

import re
from collections.abc import Mapping
from typing import Literal

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    JsonValue,
    ValidationError,
)

from smmlab.results.instruction_counts import COUNT_METRICS
from smmlab.results.machine_kind import MachineKind, kind_of_vm

FORMAT = 1
# The tool of a plan that was inferred from imported values.
NO_TOOL = "imported"
OWN_TOOL = "own"  # a command, which the experiment's file defines
BUILD_COLUMNS = ("variant", "commit", "firmware", "kernel")
VARIANT = "variant"  # the factor that chooses a build
DEFAULT_VARIANT = "default"
VARIANT_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}"
COREBOOT_PATCHES = "coreboot"  # their folder in a variant's

Level = int | str
Cell = Mapping[str, Level]
CellKey = tuple[tuple[str, Level], ...]
Status = Literal["valid", "invalid", "unavailable"]


def cell_key(cell: Cell) -> CellKey:
    return tuple(sorted(cell.items()))


def first_cause(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: {first['msg']}" if place else first["msg"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def file_text(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


class Metric(Record):
    label: str
    unit: str
    better: Literal["higher", "lower"] | None = None
    main: bool = False
    per_core: bool = False  # stored as NAME_0, NAME_1 and so on


class Baseline(Record):
    factor: str
    level: Level


class Factor(Record):
    name: str
    levels: list[Level]
    notes: dict[str, str] = {}


class Precision(Record):
    """`half_width` is that of a median's 95% interval, as a fraction of the median."""

    half_width: float
    budget_seconds: float


class Plan(Record):
    """Complete in itself, so that a run is read without its experiment file or its tool."""

    experiment: str
    description: str
    quick: bool
    tool: str
    own_tool: dict[str, JsonValue] | None = None
    settings: dict[str, JsonValue]
    factors: list[Factor]
    fixed: dict[str, Level] = {}
    cells: list[dict[str, Level]]
    repetitions: int  # with a precision, those of the pilot
    precision: Precision | None = None
    baseline: Baseline
    paired: bool = True  # whether the samples of one repetition were taken together
    metrics: dict[str, Metric]

    @property
    def main_metric(self) -> str:
        return next(name for name, metric in self.metrics.items() if metric.main)

    @property
    def counted(self) -> bool:
        """Whether its samples are counts of instructions. It then has no times."""
        return self.tool != OWN_TOOL and self.main_metric in COUNT_METRICS

    def factor(self, name: str) -> Factor:
        return next(factor for factor in self.factors if factor.name == name)

    def has_metric(self, name: str) -> bool:
        """A tool may have gained others since the plan was stored."""
        return name in self.metrics or name.rpartition("_")[0] in self.metrics

    def metric(self, name: str) -> Metric:
        return self.metrics.get(name) or self.metrics[name.rpartition("_")[0]]

    def whole(self, cell: Cell) -> Cell:
        """The cell together with the factors that are held fixed."""
        return {**self.fixed, **cell}

    def variant_of(self, cell: Cell) -> str:
        return str(self.whole(cell).get(VARIANT, DEFAULT_VARIANT))

    @property
    def variants(self) -> list[str]:
        """The levels of that factor. Empty if the plan does not have it."""
        if VARIANT not in self.whole(self.cells[0]):
            return []
        return list(dict.fromkeys(map(self.variant_of, self.cells)))


class Patch(Record):
    name: str  # its path in the variant's folder
    sha256: str
    text: str | None = None  # a bundle has it only when asked

    @property
    def is_for_coreboot(self) -> bool:
        return self.name.startswith(f"{COREBOOT_PATCHES}/")

    @property
    def plain_name(self) -> str:
        """Safe in a path and in a Makefile."""
        stem = self.name.removeprefix(f"{COREBOOT_PATCHES}/").removesuffix(".patch")
        return re.sub(r"[^A-Za-z0-9_]+", "-", stem).strip("-")[:60]


class Variant(Record):
    """How a build differs from the shipped one. With no commit, it starts from that."""

    commit: str | None = None
    repository: str | None = None
    word_bits: int | None = None
    flavour: str | None = None
    coreboot_options: list[str] = []
    patches: list[Patch] = []

    @property
    def recipe(self) -> object:
        """Equal for two that are built alike."""
        patches = [(patch.is_for_coreboot, patch.sha256) for patch in self.patches]
        return self.commit, self.word_bits, self.flavour, self.coreboot_options, patches


class Setup(Record):
    """A host as it was while some samples were taken."""

    host: str
    load_host: str
    platform: str
    emulated: bool
    provenance: dict[str, JsonValue]

    @property
    def kind(self) -> MachineKind:
        described = f"{self.platform} {self.provenance.get('accelerator')}"
        return kind_of_vm(described) if self.emulated else "hardware"

    @property
    def build(self) -> dict[str, str]:
        """Samples that differ in any of these are never pooled."""
        names = ("firmware", "kernel", "server_build", "openssl", "nginx")
        kind = {"platform": self.platform, "emulated": str(self.emulated)}
        return kind | {name: str(self.provenance.get(name)) for name in names}

    @property
    def variant(self) -> str | None:
        """None for the samples of a variant that was not on the host. None of those is valid."""
        name = self.provenance.get(VARIANT, DEFAULT_VARIANT)
        return name if isinstance(name, str) else None

    @property
    def columns(self) -> dict[str, JsonValue]:
        """The columns of an imported table that describe the run, such as its commit."""
        found = self.provenance.get("columns")
        return found if isinstance(found, dict) else {}


class Failure(Record):
    time: AwareDatetime
    host: str
    reason: str


class Pilot(Record):
    """What a host's first repetitions decided. `needed` is None if they could not tell."""

    repetitions: int
    needed: int | None


class Imported(Record):
    """Where a run, a scan or an audit came from."""

    source: Literal["bundle", "csv", "h2load"]
    label: str  # the run's name there
    foreign: bool = False
    lab_name: str | None = None  # as the file gave it
    lab_id: str | None = None  # only a bundle has one


class Run(Record):
    format: int = FORMAT
    id: str
    started: AwareDatetime
    lab: str
    smmlab: str
    commit: str | None = None  # smmlab's own, ending in -dirty if its sources had been edited
    seed: int
    hosts: list[str]
    plan: Plan
    setups: dict[str, Setup] = {}
    failures: list[Failure] = []
    pilots: dict[str, Pilot] = {}
    taken: dict[str, int] = {}  # by host, once it has ended: its samples, without retries
    like: str | None = None
    night: str | None = None  # the id of the night that began it
    imported: Imported | None = None
    variants: dict[str, Variant] = {}  # those of the plan, other than the default
    on_variant: list[str] = []  # the hosts that it has yet to return to the default
    bisection: str | None = None  # the same for all the steps of one `bisect`

    @property
    def foreign(self) -> bool:
        """Whether it is another lab's, whose hosts are named LAB/HOST."""
        return self.imported is not None and self.imported.foreign

    @property
    def label(self) -> str:
        return self.imported.label if self.imported else self.id

    def build_columns(self, setup: Setup) -> dict[str, Level | None]:
        """What its samples ran on. A variant that is built from a ref has a commit of its own."""
        variant = None if self.plan.tool == NO_TOOL else DEFAULT_VARIANT
        stated = {**setup.provenance, **setup.columns}
        usual = {"variant": variant, "commit": self.commit}
        return {
            name: value if isinstance(value := stated.get(name), Level) else usual.get(name)
            for name in BUILD_COLUMNS
        }

    def repetitions_on(self, host: str) -> int:
        return (self.pilots.get(host) or self.plan).repetitions


class Annotation(Record):
    """What a user has said of a run. It never leaves the lab."""

    format: int = FORMAT
    label: str = ""
    note: str = ""
    set_aside: bool = False


class Conditions(Record):
    """A machine's state around one sample. None is what it does not report."""

    temperature_celsius: FiniteFloat | None = None
    frequency_hz: int | None = None
    throttle_events: int | None = None
    throttled: bool | None = None
    on_mains: bool | None = None


class Sample(Record):
    time: AwareDatetime
    host: str
    setup: str
    repetition: int
    attempt: int = 1
    factors: dict[str, Level]
    status: Status
    reason: str | None = None
    flags: list[str] = Field(default_factory=list)
    metrics: dict[str, FiniteFloat] = Field(default_factory=dict)
    evidence: dict[str, JsonValue] = Field(default_factory=dict)
    conditions: Conditions | None = None
    load_conditions: Conditions | None = None
    raw: str | None = None
