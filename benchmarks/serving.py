"""Our server against nginx, in full handshakes, with the contenders interleaved.

`native` runs on loopback. `guest LAB` runs serving.yml in a lab that is up, and leaves the run in
its results. Each ratio is the median over the repetitions, with its 95% interval. Exits 1 if a
sample is invalid or a median misses its target.
"""

import argparse
import contextlib
import os
import platform
import pwd
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import jinja2

from smmlab.core.errors import LabError
from smmlab.core.modes import WEB_ROOT, Mode
from smmlab.core.places import ASSETS, Lab
from smmlab.hosts.shell import Session
from smmlab.measure.controls import Controls, Tuning
from smmlab.measure.testbed import HostPaths, LoadHost, Testbed
from smmlab.measure.tool import Instrument
from smmlab.measure.tools.h2load import TOOL
from smmlab.provision.deploy.tls_groups import NGINX_GROUPS_FILE, nginx_groups
from smmlab.report.analysis.select_studies import studies_of
from smmlab.report.analysis.statistics import Estimate, estimate
from smmlab.results.labels import cell_label
from smmlab.results.records import Cell

EXPERIMENT = Path(__file__).with_suffix(".yml")
SERVER = ASSETS / "server"
START_SECONDS = 20


@dataclass(frozen=True)
class Match:
    contender: str
    baseline: str
    place: Cell
    target: float | None = None

    def __str__(self) -> str:
        return f"{self.contender} against {self.baseline}, {cell_label(self.place)}"


NATIVE = [
    Match("openssl", "nginx", {"tls": "1.2", "concurrency": 4}, 1.0),
    Match("openssl", "nginx", {"tls": "1.3", "concurrency": 4}, 1.0),
    Match("process", "inprocess", {"tls": "1.3", "concurrency": 16}, 0.95),
]
GUEST = [
    Match("smm", "nginx", {"size": 1 << 10, "tls": "1.2"}, 0.95),
    Match("smm", "nginx", {"size": 1 << 10, "tls": "1.3"}, 0.95),
    Match("smm", "nginx", {"size": 1 << 20, "tls": "1.3"}, 1.0),
    Match("smm", "openssl", {"size": 1 << 10, "tls": "1.2"}),
    Match("smm", "openssl", {"size": 1 << 10, "tls": "1.3"}),
]


def spelled(ratio: Estimate) -> str:
    kind = "range" if ratio.is_range else "95%"
    return f"{ratio.median:.3f} ({kind}: {ratio.low:.3f} to {ratio.high:.3f}, n={ratio.count})"


def judge(match: Match, ratio: Estimate, notes: Sequence[str]) -> bool:
    met = match.target is None or ratio.median >= match.target
    verdict = ""
    if match.target is not None:
        doubt = ", within the interval" if ratio.includes(match.target) else ""
        verdict = f"; target {match.target} {'met' if met else 'MISSED'}{doubt}"
    print(f"{match}: {spelled(ratio)}{verdict}", *notes, sep="\n    ", flush=True)
    return met


class AsStarted:
    """The one control that these cells use."""

    def tune(self, mode: Mode, wanted: Tuning) -> bool:
        if wanted != Tuning():
            raise LabError(f"{mode.name} cannot be tuned here")
        return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def nginx_configuration(folder: Path, port: int, release: str = "") -> str:
    """The lab's own, moved into a folder and onto loopback."""
    release = release or platform.freedesktop_os_release()["VERSION_CODENAME"]
    templates = jinja2.Environment(trim_blocks=True)
    templates.filters["smmlab.lab.port"] = lambda _: f"127.0.0.1:{port}"
    template = (ASSETS / "roles/server/templates/nginx.conf.j2").read_text()
    text = templates.from_string(template).render()
    for deployed, here in {
        "user smmlab-nginx": f"user {pwd.getpwuid(os.geteuid()).pw_name}",
        f"include {NGINX_GROUPS_FILE};": nginx_groups(release),
        "syslog:server=unix:/dev/log": "stderr",
        "/run/smmlab-": f"{folder}/smmlab-",
        "/etc/smmlab/keys/nginx.key": f"{folder}/key.pem",
        "/etc/smmlab/nginx.crt": f"{folder}/certificate.pem",
        WEB_ROOT: f"{folder}/www",
    }.items():
        text = text.replace(deployed, here)
    return text


@contextlib.contextmanager
def running(mode: str, folder: Path, port: int) -> Iterator[int]:
    """One worker, as deployed. Every server has a certificate of the same size."""
    runtime = folder / f"smmlab-{mode}"
    runtime.mkdir()
    if mode == "nginx":
        (folder / "nginx.conf").write_text(nginx_configuration(folder, port))
        command = ["/usr/sbin/nginx", "-e", "stderr", "-c", f"{folder}/nginx.conf"]
        command += ["-g", "daemon off; worker_processes 1;"]
        sign_of_life = runtime / "nginx.pid"
    else:
        sign_of_life = runtime / "status.sock"
        command = [f"{SERVER}/build/smmlab-httpd", "--mode", mode, "--root", f"{folder}/www"]
        command += ["--listen", f"127.0.0.1:{port}", "--status", str(sign_of_life)]
        if mode == "openssl":
            command += ["--key", f"{folder}/key.pem", "--cert", f"{folder}/certificate.pem"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not sign_of_life.exists():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise LabError(f"{mode} did not start")
                time.sleep(0.02)
            yield process.pid
        finally:
            process.terminate()


@contextlib.contextmanager
def loopback_lab() -> Iterator[tuple[Testbed, dict[str, int]]]:
    """Gives each server's first process too."""
    subprocess.run(["make", "-s", "-j2", "-C", SERVER], check=True)
    os.umask(0o022)  # started by root, our server reads its pages as nobody
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        (folder / "www").mkdir()
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x"
        files = ["-keyout", "key.pem", "-out", "certificate.pem"]
        subprocess.run([*request.split(), *files], cwd=folder, check=True, capture_output=True)
        ports, pids = {}, {}
        for mode in {mode for match in NATIVE for mode in (match.contender, match.baseline)}:
            ports[mode] = free_port()
            pids[mode] = stack.enter_context(running(mode, folder, ports[mode]))
        shell = stack.enter_context(Session("localhost"))
        load = LoadHost("localhost", shell, "127.0.0.1", ports)
        testbed = Testbed(
            host="localhost",
            shell=shell,
            controls=cast(Controls, AsStarted()),
            load=load,
            inside=load,
            outside=load,
            unavailable={},
            platform="loopback",
            emulated=False,
            provenance={},
            paths=HostPaths(f"{SERVER}/build", f"{folder}/www", run_dir=str(folder)),
        )
        yield testbed, pids


def cpu_seconds(first: int) -> float:
    """Of a server's workers, and of any key daemon."""
    children = subprocess.check_output(["pgrep", "-P", str(first)], text=True).split()
    return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in children) / 1e9


@dataclass(frozen=True)
class Sample:
    rate: float
    cpu_seconds_each: float
    flags: Sequence[str]


def take_sample(load: Instrument, cell: Cell, pid: int) -> Sample:
    before = cpu_seconds(pid)
    found = load.measure(cell)
    if found.faults:
        raise LabError(f"{cell['mode']} gave an invalid sample: {'; '.join(found.faults)}")
    each = (cpu_seconds(pid) - before) / found.metrics["requests_succeeded"]
    return Sample(found.metrics["requests_per_second"], each, found.flags)


def play(match: Match, load: Instrument, pids: Mapping[str, int], repetitions: int) -> bool:
    modes = [match.contender, match.baseline]
    cells = {mode: {**TOOL.defaults({}), **match.place, "mode": mode} for mode in modes}
    load.prepare(list(cells.values()))
    for cell in cells.values():
        load.warm_up(cell)
    taken: dict[str, list[Sample]] = {mode: [] for mode in modes}
    for _ in range(repetitions):
        for mode in random.sample(modes, len(modes)):
            taken[mode].append(take_sample(load, cells[mode], pids[mode]))
    pairs = list(zip(*taken.values(), strict=True))
    notes = [
        f"{mode}: {estimate(each.rate for each in samples).median:.0f} a second, "
        f"{estimate(each.cpu_seconds_each for each in samples).median * 1e6:.0f} us of CPU each"
        for mode, samples in taken.items()
    ]
    # Where h2load is the slower side, the rates say little and this still tells them apart.
    thrift = estimate(other.cpu_seconds_each / own.cpu_seconds_each for own, other in pairs)
    notes.append(f"for each second of the server's CPU: {spelled(thrift)}")
    flags = [flag for pair in pairs for each in pair for flag in each.flags]
    notes += [f"{flag} in {flags.count(flag)} of {2 * repetitions}" for flag in sorted({*flags})]
    return judge(match, estimate(own.rate / other.rate for own, other in pairs), notes)


def native(repetitions: int, seconds: float) -> list[bool]:
    with loopback_lab() as (testbed, pids):
        load = TOOL.attach(testbed, {"sample_seconds": seconds})
        return [play(match, load, pids, repetitions) for match in NATIVE]


def guest(lab: Lab, host: str) -> list[bool]:
    pattern = f"*-{EXPERIMENT.stem}*"
    earlier = {*lab.results.glob(pattern)}
    command = [sys.executable, "-m", "smmlab", "-C", str(lab.root), "run", str(EXPERIMENT)]
    subprocess.run([*command, "--limit", host], check=True, stdout=sys.stderr)
    (run,) = {*lab.results.glob(pattern)} - earlier
    verdicts = []
    for study in studies_of(lab, [run.name]):
        study.judged_among = 1  # each match is judged alone, as the native ones are
        print(f"{study.host_label}, {study.platform}; {run} has nginx's configuration")
        for match in GUEST:
            cells = [{**match.place, "mode": mode} for mode in (match.contender, match.baseline)]
            ratio = study.ratio(cells[0], match.baseline)
            if ratio is None:
                raise LabError(f"there is no ratio for {match}")
            rates = (estimate(study.values(cell).values()).median for cell in cells)
            notes = ["{:.1f} a second against {:.1f}".format(*rates)]
            notes += [flag for cell in cells for flag in study.flags(cell)]
            verdicts.append(judge(match, ratio, notes))
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    places = parser.add_subparsers(dest="place", required=True)
    here = places.add_parser("native")
    here.add_argument("--repetitions", type=int, default=25)
    here.add_argument("--seconds", type=float, default=0.8, help="of each sample")
    there = places.add_parser("guest")
    there.add_argument("lab", type=Path)
    there.add_argument("--limit", default="vm1", help="the hosts to measure")
    given = parser.parse_args()
    if given.place == "native" and (given.repetitions < 1 or not 0.01 <= given.seconds <= 600):
        parser.error("it takes a repetition or more, of 0.01 to 600 seconds")
    try:
        if given.place == "native":
            verdicts = native(given.repetitions, given.seconds)
        else:
            verdicts = guest(Lab(given.lab.resolve()), given.limit)
    except (LabError, OSError, subprocess.SubprocessError) as error:
        print(f"FAILED: {error}")
        return 1
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
