"""Setting a host up for a cell, sizing its samples, and taking one."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from pydantic import BaseModel, Field, JsonValue

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.modes import all_modes
from smmlab.measure.cpu_usage import CPU_METRICS, read_usage
from smmlab.measure.pages import make_pages
from smmlab.measure.server_counters import CounterReader, Counts, Identity, counter_reader
from smmlab.measure.testbed import LoadHost, Testbed
from smmlab.measure.tool import Measurement
from smmlab.measure.tools.h2load import checks, command, stalls
from smmlab.measure.tools.h2load.factors import Traffic
from smmlab.results import h2load_summary
from smmlab.results.records import Cell, Metric

METRICS = {
    **h2load_summary.METRICS,
    "connections_per_second": Metric(label="Connections a second", unit="1/s", better="higher"),
    **{
        f"latency_p{percent}": Metric(label=f"Latency, p{percent}", unit="s", better="lower")
        for percent in command.PERCENTILES
    },
    "batch_mean": Metric(label="Mean batch", unit="1"),
    "smi_time_longest": Metric(label="Longest SMI", unit="s", better="lower"),
    **CPU_METRICS,
    "load_generator_busy": Metric(label="Share of the time that h2load was busy", unit="1"),
}
LOAD_BOUND = "the load generator was the bottleneck"
_LOAD_BOUND_SHARE = 0.9
MIXED = "over a tenth of the handshakes were full, not resumed"
# With fewer requests for each client, a sample is one burst and not a steady rate.
_MIN_ROUNDS = 3
_MAX_REQUESTS = 1_000_000
_MAX_TRIALS = 4
_MAX_TIMEOUTS = 3
_STALL_ATTEMPTS = 3
_SETTLING_PAUSES = (0.05, 0.2, 0.5)


class LoadSettings(BaseModel):
    sample_seconds: float = Field(2, ge=0.01, le=600, description="the length to aim for")
    grace_seconds: float = Field(
        30, ge=0.1, le=3600, description="h2load is stopped after this and five times that length"
    )


class Load:
    def __init__(self, testbed: Testbed, settings: LoadSettings) -> None:
        self._testbed = testbed
        self._settings = settings
        self._readers = {name: counter_reader(testbed, mode) for name, mode in all_modes().items()}
        self._proxy = counter_reader(testbed, None)
        self._requests: dict[Traffic, int] = {}
        self._signers: dict[str, str | None] = {}
        self._timeouts: Counter[object] = Counter()

    def prepare(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        wanted = [Traffic.of(cell) for cell in cells]
        versions = {}
        for load in {self._load(each).name: self._load(each) for each in wanted}.values():
            version = load.shell.run(["h2load", "--version"])
            if version.status != 0:
                raise LabError(
                    f"h2load does not run on {load.name} ({version.stderr.strip()}). "
                    "Install Debian's nghttp2-client there"
                )
            name = "h2load" if load.name == self._testbed.load.name else f"h2load on {load.name}"
            versions[name] = version.stdout.strip()
        make_pages(self._testbed, (each.size for each in wanted))
        return versions

    def recall(self, cell: Cell, evidence: Mapping[str, JsonValue]) -> None:
        if isinstance(requests := evidence.get("requests"), int):
            self._requests[Traffic.of(cell)] = requests

    def warm_up(self, cell: Cell) -> None:
        """Size the cell's samples. A cell that fails here stays small, and its samples say why."""
        traffic = Traffic.of(cell)
        sized, target = traffic in self._requests, self._settings.sample_seconds
        requests = self._requests.setdefault(traffic, _MIN_ROUNDS * traffic.concurrency)
        self._set_up(traffic, cold=True)
        if sized:
            return
        for _ in range(_MAX_TRIALS):
            rate = self._trial_rate(traffic, requests)
            if not rate:
                return
            self._requests[traffic] = whole_rounds(traffic, rate * target)
            if requests / rate >= target / 4:
                return
            requests = whole_rounds(traffic, rate * target / 2)

    def measure(self, cell: Cell) -> Measurement:
        """A stall is counted for a whole machine, and may be another program's: so try again."""
        for attempt in range(_STALL_ATTEMPTS):
            taken = self._measure_once(Traffic.of(cell))
            if attempt:
                taken = replace(taken, evidence={**taken.evidence, "stalled_attempts": attempt})
            if taken.faults != [checks.STALLED]:
                break
        return taken

    def _measure_once(self, traffic: Traffic) -> Measurement:
        if self._timeouts[traffic.route] >= _MAX_TIMEOUTS:
            raise LabError(f"not tried, as h2load timed out {_MAX_TIMEOUTS} times in a row")
        self._set_up(traffic, cold=False)
        requests, reader = self._requests[traffic], self._readers[traffic.mode]
        server, before = reader.read()
        evidence: dict[str, JsonValue] = {
            "requests": requests,
            "load_host": self._load(traffic).name,
            "signer_hash": server.signer_hash,
            "signer_word_bits": server.signer_word_bits,
        }
        if refusal := self._refusal(traffic.mode, server):
            return Measurement([refusal], evidence=evidence)
        proxy_before = self._proxy.read() if traffic.proxied else None
        lost_before = stalls.lost_by_load_host(self._testbed.shell, self._load(traffic))
        idle = read_usage(self._testbed.shell)
        with self._window():
            h2load = self._send(traffic, requests)
        usage = read_usage(self._testbed.shell)
        lost = stalls.lost_by_load_host(self._testbed.shell, self._load(traffic)) - lost_before
        lost += usage.tcp[stalls.DROPPED] - idle.tcp[stalls.DROPPED]
        evidence["lost_syns"] = lost
        evidence["tcp_segments"] = segments = usage.tcp["OutSegs"] - idle.tcp["OutSegs"]
        metrics: dict[str, float] = {}
        try:
            summary = h2load.summary()
            metrics |= summary.metrics()
            faults = list(checks.client_faults(summary, traffic, requests))
            counted = _counted_since(reader, (server, before), 0 if faults else requests)
            evidence["counted"] = counted.model_dump(mode="json")
            faults = faults or [
                *checks.server_faults(counted, traffic, requests),
                *checks.batch_faults(counted, server.batch_limit, traffic),
                *checks.segment_faults(segments, traffic, requests),
            ]
            if proxy_before and not faults:
                in_front = _counted_since(self._proxy, proxy_before, requests)
                evidence["proxy_counted"] = in_front.model_dump(mode="json")
                faults += checks.proxy_faults(in_front, traffic, requests)
            faults = faults or list(checks.stall_faults(lost, summary, requests))
            if not faults:
                metrics |= _own_metrics(h2load, traffic, requests) | usage.cpu_use_since(idle)
                metrics |= _batch_metrics(counted, traffic)
        except HostLostError:
            raise
        except LabError as error:
            faults = [str(error)]
        flags = []
        if metrics.get("load_generator_busy", 0) >= _LOAD_BOUND_SHARE:
            flags.append(LOAD_BOUND)
        # Each client begins with no session.
        if traffic.resumption and not faults and 10 * traffic.concurrency > requests:
            flags.append(MIXED)
        return Measurement(faults, metrics, evidence, h2load.raw_output, flags)

    def _window(self) -> AbstractContextManager[None]:
        """Around a sample's traffic, and nothing else."""
        return nullcontext()

    def _warming_requests(self, traffic: Traffic) -> int:
        return traffic.concurrency

    def _load(self, traffic: Traffic) -> LoadHost:
        chosen = {"inside": self._testbed.inside, "outside": self._testbed.outside}
        return chosen[traffic.load] if traffic.load else self._testbed.load

    def _set_up(self, traffic: Traffic, *, cold: bool) -> None:
        controls = self._testbed.controls
        if traffic.mtu:
            controls.set_mtu(traffic.mtu, self._load(traffic).name)
        server_restarted = controls.tune(all_modes()[traffic.mode], traffic.tuning)
        proxy_restarted = traffic.proxied and controls.run_proxy(traffic.proxy_tls)
        if cold or server_restarted or proxy_restarted:  # a server's first requests are slow
            self._trial_rate(traffic, self._warming_requests(traffic))

    def _refusal(self, name: str, server: Identity) -> str | None:
        mode = all_modes()[name]
        if server.mode != name:
            return f"the server for {name} runs in mode {server.mode}. Run `smmlab up`"
        if mode.uses_enclave and server.signer_hash != server.built_signer_hash:
            return (
                f"the {mode.key_holder}'s enclave ({str(server.signer_hash)[:12]}) differs from "
                f"the server's build ({str(server.built_signer_hash)[:12]}). Run `smmlab up`"
            )
        if server.signer_hash != self._signers.setdefault(name, server.signer_hash):
            return "the signer changed during the run. Start a new run"
        return None

    def _trial_rate(self, traffic: Traffic, requests: int) -> float:
        if self._timeouts[traffic.route] >= _MAX_TIMEOUTS:
            return 0
        h2load = self._send(traffic, requests)
        try:
            summary = h2load.summary()
        except LabError:
            return 0
        return summary.requests_per_second if summary.succeeded == requests else 0

    def _send(self, traffic: Traffic, requests: int) -> command.H2loadRun:
        timeout = self._settings.grace_seconds + 5 * self._settings.sample_seconds
        h2load = command.send(self._load(traffic), traffic, requests, timeout)
        if h2load.ran.timed_out:
            self._timeouts[traffic.route] += 1
        else:
            self._timeouts[traffic.route] = 0
        return h2load


def whole_rounds(traffic: Traffic, requests: float) -> int:
    rounds = round(min(requests, _MAX_REQUESTS) / traffic.concurrency)
    return traffic.concurrency * max(_MIN_ROUNDS, rounds)


def _own_metrics(h2load: command.H2loadRun, traffic: Traffic, requests: int) -> dict[str, float]:
    rate = h2load.summary().requests_per_second
    metrics = {f"latency_p{percent}": value for percent, value in h2load.percentiles().items()}
    if traffic.reconnects:
        metrics["connections_per_second"] = rate
    return metrics | {"load_generator_busy": h2load.busy_share(requests / max(rate, 0.005))}


def _batch_metrics(counted: Counts, traffic: Traffic) -> dict[str, float]:
    if not counted.signer_requests or not all_modes()[traffic.mode].uses_enclave:
        return {}
    metrics = {"batch_mean": counted.signatures / counted.signer_requests}
    if traffic.raises_smis:
        metrics["smi_time_longest"] = max(counted.call_microseconds) / 1e6
    return metrics


def _counted_since(
    reader: CounterReader, earlier: tuple[Identity, Counts], requests: int
) -> Counts:
    """A server may count a little late."""
    for pause in (0, *_SETTLING_PAUSES):
        time.sleep(pause)
        server, counts = reader.read()
        if server != earlier[0]:
            raise LabError(f"{server.mode} restarted during the sample")
        if (counted := counts.since(earlier[1])).responses_2xx >= requests:
            break
    return counted
