"""What the integrity monitor's schedule buys and costs."""

import re
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from smmlab.core.errors import NotAvailableError
from smmlab.core.monitor_settings import MOST_SLICE_PAGES, interval_microseconds
from smmlab.firmware.rom.image import INTEGRITY_MONITOR, INTEGRITY_REFUSE, features_of
from smmlab.measure.levels import Levels
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import Measurement, Tool
from smmlab.measure.tools import h2load
from smmlab.measure.tools.h2load.instrument import Load, LoadSettings
from smmlab.measure.tools.interference.instrument import Interference, Settings
from smmlab.measure.tools.interference.metrics import METRICS as SMI_METRICS
from smmlab.measure.tools.interference.sources import NO_SMIS, Source, spelled
from smmlab.measure.tools.interference.workloads import WORKLOADS
from smmlab.provision.deploy.monitor import read_status
from smmlab.results.records import Cell, Level, Metric

_SCHEDULE = re.compile(r"(\d{1,4}) ?pages? every (.+)")
_SERVER: Cell = {**h2load.TOOL.defaults({}), "mode": "smm"}
_RATE = "requests_per_second"
METRICS = {
    _RATE: h2load.TOOL.metrics[_RATE],
    "detection_time": Metric(label="Longest time to detect", unit="s", better="lower"),
    "throughput": Metric(label="Throughput of SHA-512", unit="B/s", better="higher"),
    **{n: SMI_METRICS[n] for n in ("smi_time_median", "smi_time_longest", "smm_share")},
}


def _source(level: Level) -> Source:
    if level == NO_SMIS:
        return Source("none")
    found = _SCHEDULE.fullmatch(str(level))
    if not found or not 1 <= int(found[1]) <= MOST_SLICE_PAGES:
        raise ValueError(f"write none, or `4 pages every 20ms` with 1 to {MOST_SLICE_PAGES} pages")
    return Source("slice", interval_microseconds(found[2]), pages=int(found[1]))


def _read(typed: str) -> str:
    source = _source(" ".join(typed.lower().split()))
    pages = f"{source.pages} page{'' if source.pages == 1 else 's'}"
    return f"{pages} every {spelled(source.period_us)}" if source.pages else NO_SMIS


class Schedules:
    """A sample is a window of SHA-512, and then one of handshakes, on the same schedule."""

    def __init__(self, testbed: Testbed, settings: Settings) -> None:
        self._testbed = testbed
        self._other_work = Interference(testbed, settings)
        self._server = Load(testbed, LoadSettings(sample_seconds=settings.sample_seconds))

    def prepare(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        if not cells or not self._reports:
            return {}
        work = self._other_work.prepare([{"workload": "sha512"}])
        return {**work, **self._server.prepare([_SERVER])}

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        self._server.recall(_SERVER, evidence)

    def warm_up(self, cell: Cell) -> None:
        if self._reports:
            self._server.warm_up(_SERVER)

    def measure(self, cell: Cell) -> Measurement:
        if not self._reports:
            raise NotAvailableError("it needs integrity_monitor=report, and `smmlab up`")
        source, shell = _source(cell["schedule"]), self._testbed.shell
        self._testbed.controls.schedule_monitor(0, 0)
        before = read_status(shell)
        work = self._other_work.measure_source(source, WORKLOADS["sha512"])
        checked = read_status(shell).checked - before.checked
        self._testbed.controls.schedule_monitor(source.pages, source.period_us)
        served = self._server.measure(_SERVER)

        faults, metrics = [*work.faults, *served.faults], {**served.metrics, **work.metrics}
        planned = int(str(work.evidence["raised"])) * source.pages
        if checked != planned:
            faults.append(f"the monitor checked {checked} pages, not {planned}")
        elif checked:
            # The order is the same in each pass, so a change is found within one.
            metrics["detection_time"] = (
                before.pages / checked * float(str(work.evidence["seconds"]))
            )
        return Measurement(
            faults,
            {name: value for name, value in metrics.items() if name in METRICS},
            {**work.evidence, **served.evidence, "pages": before.pages},
            f"{work.raw_output}\n{served.raw_output}",
            [*work.flags, *served.flags],
        )

    @property
    def _reports(self) -> bool:
        """With `refuse`, the control would stop the signing."""
        manifest = self._testbed.provenance.get("firmware_manifest")
        features = features_of(manifest.get("config", {}) if isinstance(manifest, dict) else {})
        return INTEGRITY_MONITOR in features and INTEGRITY_REFUSE not in features


TOOL = Tool(
    own_factors={
        "schedule": Levels(
            "the monitor's slice and interval", _read, [NO_SMIS, "4 pages every 20ms"]
        )
    },
    metrics=METRICS,
    settings=Settings,
    attach=lambda testbed, given: Schedules(testbed, Settings.model_validate(given)),
    sample_seconds=lambda given: 2 * Settings.model_validate(given).sample_seconds + 3,
    required=["schedule"],
    mode_of=lambda _: "smm",
)
