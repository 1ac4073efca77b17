"""The list of runs, the report of one run or of the latest, and the samples as CSV."""

import io
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, Response, abort, render_template, request, send_file

from smmlab.ansible.lab_lock import lab_holder
from smmlab.core.errors import UsageError
from smmlab.measure.resume import samples_left
from smmlab.report.analysis.selection import Selection
from smmlab.report.blocks import Charts
from smmlab.report.run_list import HEADINGS, list_runs, run_row
from smmlab.report.sample_chart import sample_plot
from smmlab.report.sections import trends
from smmlab.report.write_report import filled_sections
from smmlab.results.damage import report_damage
from smmlab.results.export.csv_table import export_csv
from smmlab.results.records import DEFAULT_VARIANT, Run
from smmlab.results.store import RunFolder, as_id, read_annotations, run_folder
from smmlab.web.background import WAIT_SECONDS, Answer
from smmlab.web.paging import page_of
from smmlab.web.report_view import View, download, format_version, run_address, views
from smmlab.web.site import Site, current_site

pages = Blueprint("runs", __name__)
_MOST_CHARTS = 6


@dataclass(frozen=True)
class Listing:
    """Newest first. Each run has the keys of `runs --json`, and its `words` by their heading."""

    runs: Sequence[dict[str, Any]] = ()
    experiments: Sequence[str] = ()
    hosts: Sequence[str] = ()
    of_variants: Sequence[str] = ()  # the ids of the runs that measured any


@dataclass(frozen=True)
class Progress:
    run: Run
    taken: dict[str, tuple[int, int, int]]  # by host: done, planned and invalid
    can_resume: bool
    view: View


@pages.get("/runs")
def index() -> str:
    answer = listing(current_site())
    found = answer.value or Listing()
    return render_template(
        "runs.html", answer=answer, listing=found, page=page_of(_matching(found))
    )


def _matching(found: Listing) -> Sequence[dict[str, Any]]:
    """The runs that pass the request's filters."""
    runs, given = found.runs, request.args
    if experiment := given.get("experiment"):
        runs = [run for run in runs if run["experiment"] == experiment]
    if host := given.get("host"):
        runs = [run for run in runs if any(each["host"] == host for each in run["hosts"])]
    for word in given.get("text", "").lower().split():
        runs = [run for run in runs if word in run["text"]]
    return runs


@pages.get("/runs/<run>")
def show(run: str) -> str | Response:
    site = current_site()
    require_run(site, run)
    is_active = run in active_runs(site)
    if "file" in request.args:
        return download(_report(site, run, wait=None))
    # Drawing a whole report for each new sample would take CPU time from the measurement.
    answer = None if is_active else _report(site, run)
    is_measured = RunFolder(site.lab.results / run).is_measured
    wait = 0 if answer and answer.pending else WAIT_SECONDS  # a page waits only once
    return render_template(
        "run.html",
        run=run,
        said=read_annotations(site.lab).get(run),
        answer=answer,
        is_active=is_active,
        progress=progress(site, run, wait) if is_measured else None,
    )


@pages.get("/runs/<run>/chart")
def chart(run: str) -> Response:
    site = current_site()
    require_run(site, run)
    found = progress(site, run, wait=None).value or abort(404, "That run cannot be read.")
    return found.view.download(request.args.get("file", ""))


@pages.get("/results")
def latest() -> str | Response:
    site = current_site()
    if "file" in request.args:
        return download(_report(site, None, wait=None))
    return render_template("results.html", answer=_report(site, None))


@pages.get("/export")
def export() -> Response:
    """Through a file, as a year's table would not fit in memory."""
    site, runs = current_site(), request.args.getlist("run")
    if not runs and request.args.keys() & {"experiment", "host", "text"}:
        matching = _matching(listing(site, wait=None).value or Listing())
        runs = sorted(run["run"] for run in matching if run["hosts"] and not run["set_aside"])
        if not runs:
            raise UsageError("No run with samples matches that filter.")
    for run in runs:
        require_run(site, run)
    text = io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="")  # noqa: SIM115
    export_csv(site.lab, text, runs)
    table = text.detach()
    table.seek(0)
    name = f"{runs[0]}.csv" if len(runs) == 1 else "samples.csv"
    return send_file(table, "text/csv", as_attachment=True, download_name=name)


def require_run(site: Site, run: str) -> None:
    """Only a folder of results/ itself, and no link that leads out of it."""
    is_run = run in site.results.stamps() and as_id(site.lab, run) == run
    if not is_run or (site.lab.results / run).resolve().parent != site.lab.results.resolve():
        abort(404, "This lab has no such run.")


def active_runs(site: Site) -> list[str]:
    """Those that the command which holds the lab has measured, wherever it was started."""
    holder = lab_holder(site.lab)
    return site.results.measured_since(holder.since_ns) if holder else []


def listing(site: Site, wait: float | None = WAIT_SECONDS) -> Answer[Listing]:
    def make() -> Iterator[Listing]:
        runs = list(list_runs(site.lab))[::-1]
        for run in runs:
            run["words"] = dict(zip(HEADINGS, run_row(run), strict=True))
            searched = [*run["words"].values(), run["commit"], run["started"]]
            run["text"] = " ".join(filter(None, searched)).lower()
        hosts = {host["host"] for run in runs for host in run["hosts"]}
        experiments = {run["experiment"] for run in runs} - {None}
        of_variants = [run["run"] for run in runs if _has_variants(run)]
        yield Listing(runs, sorted(experiments), sorted(hosts), of_variants)

    return site.background.get("runs", site.results.version, make, wait)


def _has_variants(run: dict[str, Any]) -> bool:
    builds = (build for host in run["hosts"] for build in host["builds"])
    return any(build["variant"] not in (None, DEFAULT_VARIANT) for build in builds)


def progress(site: Site, name: str, wait: float | None = WAIT_SECONDS) -> Answer[Progress]:
    def make() -> Iterator[Progress]:
        folder = run_folder(site.lab, name)
        run = folder.read_run()
        samples, left = list(folder.read_samples(run=run)), samples_left(folder)
        invalid = Counter(each.host for each in samples if each.status == "invalid")
        planned = {host: len(run.plan.cells) * run.repetitions_on(host) for host in run.hosts}
        taken = {host: (n - left.get(host, 0), n, invalid[host]) for host, n in planned.items()}
        plots = [sample_plot(run, samples, host) for host in run.hosts[:_MOST_CHARTS]]
        sections = [("", [Charts(list(filter(None, plots)))])]
        for view in views(site, sections, f"{run_address(name)}/chart"):
            yield Progress(run, taken, bool(left) and not run.imported, view)

    version = site.results.stamps().get(name), format_version(site)
    return site.background.get(("progress", name), version, make, wait)


def _report(site: Site, run: str | None, wait: float | None = WAIT_SECONDS) -> Answer[View]:
    """Of that run, or of the latest of everything."""

    def make() -> Iterator[View]:
        results = Selection(site.lab, [run] if run else ())
        report_damage(*results.damage)
        sections = filled_sections(results) if results.newest else []
        sections = [each for each in sections if each[0] != trends.TITLE]  # they have a page
        yield from views(site, sections, run_address(run) if run else "/results")

    changes = site.results.stamps().get(run) if run else site.results.version
    return site.background.get(("report", run), (changes, format_version(site)), make, wait)
