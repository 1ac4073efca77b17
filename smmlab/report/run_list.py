"""Each stored run, with what it measured and how much of it is valid, as `runs --json` has it."""

from collections.abc import Iterator
from typing import Any

from smmlab.core.places import Lab
from smmlab.report.analysis.summaries import Summary, summary_of
from smmlab.results.records import Annotation
from smmlab.results.run_data import KINDS
from smmlab.results.store import read_annotations, read_runs, result_folders, time_in_name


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
