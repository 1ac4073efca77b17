"""From a point on a chart to the samples behind it, and from each to its raw output."""

import json
from itertools import islice

from flask import Blueprint, abort, render_template, request

from smmlab.core.text import escape_controls
from smmlab.report.text.wording import amount
from smmlab.results.damage import collected_damage
from smmlab.results.labels import cell_label, plain_level
from smmlab.results.outgoing.levels import outgoing_level
from smmlab.results.raw_output import RawOutput
from smmlab.results.records import Plan, Sample
from smmlab.results.store import RunFolder, run_folder
from smmlab.web.pages.runs import require_run
from smmlab.web.paging import page_of
from smmlab.web.site import current_site

pages = Blueprint("samples", __name__)
pages.add_app_template_filter(cell_label)


@pages.get("/runs/<name>/samples")
def index(name: str) -> str:
    """`at.FACTOR` has a level as a chart knows it, which may stand in for a secret."""
    folder = _folder(name)
    run, given = folder.read_run(), request.args
    wanted = {key[3:]: level for key, level in given.items() if key.startswith("at.") and level}
    host = given.get("host")

    def is_wanted(sample: Sample) -> bool:
        cell = run.plan.whole(sample.factors)
        shown = {f: str(outgoing_level(run.plan, f, cell[f])) for f in wanted if f in cell}
        return shown == wanted and host in (None, "", sample.host)

    with collected_damage() as damage:
        found = [each for each in enumerate(folder.read_samples(run=run), 1) if is_wanted(each[1])]
    choices = {
        factor.name: {
            str(outgoing_level(run.plan, factor.name, level)): plain_level(factor.name, level)
            for level in factor.levels
        }
        for factor in run.plan.factors
    }
    return render_template(
        "samples.html", name=name, run=run, choices=choices, page=page_of(found), damage=damage
    )


@pages.get("/runs/<name>/samples/<int(min=1, max=999999999):number>")
def show(name: str, number: int) -> str:
    folder = _folder(name)
    run = folder.read_run()
    with collected_damage() as damage:
        sample = next(islice(folder.read_samples(run=run), number - 1, None), None)
        if sample is None:
            abort(404, "That run has no such sample.")
        raw = sample.raw and RawOutput(folder.path).read(sample.raw)
    evidence = sample.model_dump(include={"evidence", "conditions", "load_conditions"})
    return render_template(
        "sample.html",
        name=name,
        run=run,
        number=number,
        sample=sample,
        raw=raw and escape_controls(raw.replace("\r\n", "\n"), keep="\n\t"),
        evidence=json.dumps({key: value for key, value in evidence.items() if value}, indent=2),
        damage=damage,
    )


@pages.app_template_global()
def value_of(plan: Plan, sample: Sample, name: str) -> str:
    if name not in sample.metrics:
        return "\N{EM DASH}"
    return amount(sample.metrics[name], plan.metric(name).unit, plan.metric(name).label)


def _folder(name: str) -> RunFolder:
    require_run(current_site(), name)
    return run_folder(current_site().lab, name)
