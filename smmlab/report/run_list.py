"""Each stored run, with what it measured and how much of it is valid, as `runs --json` has it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from smmlab.core.places import Lab
from smmlab.report.analysis.summaries import Summary, summary_of
from smmlab.results.labels import commit_label, counted
from smmlab.results.records import DEFAULT_VARIANT, Annotation
from smmlab.results.run_data import KINDS
from smmlab.results.store import (
    INSPECTION_FOLDERS,
    read_annotations,
    read_runs,
    result_folders,
    time_in_name,
)

HEADINGS = ("RUN", "LABEL", "COMMIT", "HOSTS", "BUILD", "SAMPLES", "NOTE")
_MOST_LISTED = 3


def list_runs(lab: Lab) -> Iterator[dict[str, Any]]:
    """By id. A folder that has no readable run.json has no experiment and no hosts."""
    runs, annotations = dict(read_runs(lab, with_set_aside=True)), read_annotations(lab)
    for folder in result_folders(lab):
        name, run = folder.path.name, runs.get(folder)
        said = annotations.get(name, Annotation())
        started = run.started if run else time_in_name(name)
        imported_label = run.label if run and run.label != run.id else None
        yield {
            "run": name,
            "label": said.label or imported_label,
            "note": said.note or None,
            "set_aside": said.set_aside,
            "started": started and started.isoformat(),
            "experiment": run and run.plan.experiment,
            "commit": run and run.commit,
            "hosts": list(_hosts(summary_of(lab, folder))) if run else [],
            **{k.FOLDER: len(list(folder.path.glob(f"{k.FOLDER}/*.json"))) for k in KINDS},
        }


def _hosts(summary: Summary) -> Iterator[dict[str, Any]]:
    run = summary.stored
    for host, own in summary.hosts.items():
        setups = [setup for setup in run.setups.values() if setup.host == host]
        builds = dict.fromkeys(tuple(run.build_columns(setup).items()) for setup in setups)
        yield {
            "host": host,
            "emulated": any(setup.emulated for setup in setups),
            "builds": [dict(build) for build in builds],
            "valid": own.valid_count,
            "invalid": own.invalid_count,
            "finished": own.finished,
        }


def run_row(run: dict[str, Any]) -> list[str]:
    """One of `list_runs` in words, under `HEADINGS`."""
    hosts = run["hosts"]
    builds = [build for host in hosts for build in host["builds"]]
    # An imported table may have given one, as a column.
    commits = [run["commit"]] if run["commit"] else [build["commit"] for build in builds]
    return [
        run["run"],
        run["label"] or "-",
        _few([commit_label(str(commit)) for commit in commits if commit]),
        _few([host["host"] for host in hosts]),
        _few(list(map(_build, builds))),
        ", ".join(_contents(run)),
        run["note"] or "",
    ]


def _build(build: dict[str, Any]) -> str:
    """The lab's own firmware goes by its build id."""
    firmware = str(build["firmware"] or "")
    if own := re.search(r"smmlab-([0-9a-f]{16})", firmware):
        firmware = own[1]
    variant = build["variant"]
    return firmware if variant in (None, DEFAULT_VARIANT) else f"{firmware} ({variant})".strip()


def _contents(run: dict[str, Any]) -> Iterator[str]:
    hosts = run["hosts"]
    if run["set_aside"]:
        yield "set aside"
    if hosts:
        yield f"{sum(host['valid'] for host in hosts)} valid"
    elif not (found := [name for name in INSPECTION_FOLDERS if run[name]]):
        yield "cannot be used"
    else:
        yield from (counted(run[name], name.removesuffix("s").replace("-", " ")) for name in found)
    if invalid := sum(host["invalid"] for host in hosts):
        yield f"{invalid} invalid"
    if not all(host["finished"] for host in hosts):
        yield "unfinished"


def _few(names: Sequence[str]) -> str:
    distinct = list(filter(None, dict.fromkeys(names)))
    more = len(distinct) - _MOST_LISTED
    return (", ".join(distinct[:_MOST_LISTED]) or "-") + (f" and {more} more" if more > 0 else "")
