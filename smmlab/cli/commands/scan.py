import json
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Unpack

import click
from rich.console import Console

from smmlab.ansible.playbook import INTERRUPTED
from smmlab.cli.options import PlaybookOptions, json_option, playbook_options
from smmlab.cli.run_playbook import finish, play
from smmlab.cli.summary import scans_of
from smmlab.core.errors import LabError
from smmlab.core.packages import install_missing
from smmlab.core.places import CONTROLLER, Lab, cache_dir
from smmlab.hosts.machine_lock import lock_machines
from smmlab.hosts.shell import Session
from smmlab.report.terminal.scans import scan_details, scan_summary
from smmlab.results.inspections import store_inspection
from smmlab.results.scans import BEST_FIRST, Depth, Grade, Scan, is_worse
from smmlab.results.store import new_run_folder
from smmlab.security.scan.scanner import Scanner, Server
from smmlab.security.scan.target import parse_target, read_authorities

_say = partial(click.echo, err=True)


@click.command()
@click.option("--target", metavar="ADDR:PORT", help="Scan this server, not the lab's.")
@click.option("--name", metavar="SNI", help="The name to ask it for. [default: ADDR]")
@click.option("--ca", type=click.Path(path_type=Path), metavar="FILE", help="Trust these CAs.")
@click.option(
    "--min-grade",
    type=click.Choice([grade for grade in BEST_FIRST if grade not in ("T", "M")]),
    help="Exit with 1 if a server is graded lower, or T or M.",
)
@click.option("--quick", is_flag=True, help="Do the short scan, as `up` does.")
@click.option("--full", is_flag=True, help="Add the order of suites and every simulated client.")
@json_option
@playbook_options
@click.pass_obj
def command(
    lab: Lab,
    target: str | None,
    name: str | None,
    ca: Path | None,
    min_grade: Grade | None,
    quick: bool,
    full: bool,
    as_json: bool,
    **options: Unpack[PlaybookOptions],
) -> None:
    """Grade TLS servers as SSL Labs would, offline, and try real clients on them.

    Example: smmlab scan --min-grade A+
    """
    if quick and full:
        raise click.UsageError("choose --quick or --full, not both")
    if target is None and (name is not None or ca):
        raise click.UsageError("--name and --ca go with --target")
    if target is not None and options["limit"]:
        raise click.UsageError("--limit chooses among the lab's hosts, so not with --target")
    depth: Depth = "standard"
    if quick or full:
        depth = "quick" if quick else "full"
    if target is None:
        scans = _scan_lab(lab, depth, options, as_json=as_json)
    else:
        scans = [_scan_target(lab, target, name, ca, depth, as_json=as_json)]
    if min_grade:
        _require_grade(scans, min_grade)


def _scan_lab(lab: Lab, depth: Depth, options: PlaybookOptions, *, as_json: bool) -> list[Scan]:
    outcome = play(lab, "scan", {"scan_depth": depth}, quiet=as_json, **options)
    scans = scans_of(lab, outcome)
    if as_json:
        _print_json(scans)
    elif scans:
        Console().print(scan_summary(scans))
        for report in outcome.answers.get("report", []):
            click.echo(f"Report: {report}")
    finish(outcome)
    return scans


def _scan_target(
    lab: Lab, address: str, name: str | None, ca: Path | None, depth: Depth, *, as_json: bool
) -> Scan:
    server = Server(parse_target(address, name))
    scanner = Scanner(lab.name, depth, read_authorities(ca) if ca else [])
    install_missing(["controller_scan_packages"], cache_dir() / "packages.log", _say)
    try:
        with lock_machines([Session(CONTROLLER)], _say):
            _say(f"Scanning {address}")
            ((scan, raw),) = scanner.scan([server])
    except KeyboardInterrupt:
        _say("Interrupted.")
        sys.exit(INTERRUPTED)
    if as_json:
        _print_json([scan])
    elif not scan.error:
        Console().print(scan_details(scan))
    if lab.inventory.exists():
        folder = new_run_folder(lab, "scan", datetime.now(UTC)).path
        store_inspection(lab, folder.name, scan, raw)
        _say(f"Stored in {folder}, for `smmlab report`")
    if scan.error:
        raise LabError(f"{address} has no grade: {scan.error}")
    return scan


def _require_grade(scans: Sequence[Scan], least: Grade) -> None:
    grades = {scan.subject: scan.rating.grade for scan in scans if scan.rating}
    if low := [f"{name} has {grade}" for name, grade in grades.items() if is_worse(grade, least)]:
        raise LabError(f"below --min-grade {least}: {', '.join(low)}")


def _print_json(scans: Sequence[Scan]) -> None:
    click.echo(json.dumps([_as_json(scan) for scan in scans], indent=2))


def _as_json(scan: Scan) -> dict[str, object]:
    rating = scan.rating
    shown = {"name", "host", "mode", "emulated", "depth", "error", "not_checked", "clients"}
    return {
        "target": scan.target,
        "machine": scan.kind if scan.host else None,
        "grade": rating and rating.grade,
        "grade_trust_ignored": rating and rating.grade_trust_ignored,
        "reasons": [str(reason) for reason in rating.reasons] if rating else [],
        "scores": rating and rating.scores,
        "guide": rating and rating.guide,
        **scan.model_dump(mode="json", include=shown),
    }
