"""Starting, watching and stopping commands."""

import re

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from smmlab.ansible.lab_lock import lab_holder
from smmlab.experiment.earlier_run import resumable_run
from smmlab.hosts.host import check_host_name
from smmlab.web.jobs import Job, find_job, list_jobs, start_job
from smmlab.web.pages.runs import active_runs, progress
from smmlab.web.site import current_site

pages = Blueprint("activity", __name__)
_LAB_COMMANDS = {"up": ["up"], "deploy": ["up", "--no-run"], "down": ["down"]}


@pages.get("/activity")
def index() -> str:
    site = current_site()
    jobs, holder, runs = list_jobs(site.lab), lab_holder(site.lab), active_runs(site)
    return render_template(
        "activity.html",
        jobs=jobs,
        own=next((job for job in jobs if job.is_holder(holder)), None),
        runs=runs,
        progress=progress(site, runs[-1]) if runs else None,
    )


@pages.post("/activity")
def change_lab() -> Response:
    words = _LAB_COMMANDS.get(request.form.get("command", "")) or abort(400, "No such command.")
    return start(*words, *chosen_hosts())


@pages.get("/activity/<int:number>")
def job(number: int) -> str:
    site, found = current_site(), _job(number)
    holder = lab_holder(site.lab)
    state = found.state(holder)  # before the output, which is then whole if the command has ended
    output = found.output
    named = re.findall(r"\d{8}T\d{6}Z-[\w.-]*\w", f"{found.title} {output}")
    active = active_runs(site) if found.is_holder(holder) else []
    runs = [run for run in site.results.measured_since(1) if run in (*named, *active)]
    return render_template(
        "job.html",
        job=found,
        state=state,
        holder=holder,
        output=output,
        runs=runs,
        progress=progress(site, runs[-1]) if runs else None,
    )


@pages.post("/activity/<int:number>/stop")
def stop(number: int) -> Response:
    _job(number).stop()
    return redirect(url_for(".job", number=number), 303)


@pages.post("/runs/<run>/resume")
def resume(run: str) -> Response:
    return start("run", f"--resume={resumable_run(current_site().lab, run).id}")


def start(*words: str) -> Response:
    started = start_job(current_site().lab, words)
    return redirect(url_for("activity.job", number=started.number), 303)


def chosen_hosts() -> list[str]:
    """The flag for the hosts that a form has ticked. Only names pass, never a pattern or a file."""
    names = request.form.getlist("host")
    for name in names:
        check_host_name(name)
    return [f"--limit={','.join(names)}"] if names else []


def _job(number: int) -> Job:
    return find_job(current_site().lab, number) or abort(404, "That command is no longer kept.")
