"""Listing experiments, editing one, and starting it."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from smmlab.core.errors import LabError, UsageError
from smmlab.core.extensions import use_lab
from smmlab.experiment.dry_run import describe_cells, describe_plan, describe_total
from smmlab.experiment.load import Experiment, load_experiment, named_experiments
from smmlab.web.experiment_file import NEW_FILE, OpenedFile, experiment_path
from smmlab.web.experiment_form import TEXT, FieldForm, TextForm
from smmlab.web.jobs import refuse_if_awaited
from smmlab.web.pages.activity import chosen_hosts, start
from smmlab.web.pages.hosts import host_statuses
from smmlab.web.site import current_site

pages = Blueprint("experiments", __name__)
pages.add_app_template_global(describe_cells)
pages.add_app_template_global(describe_plan)
pages.add_app_template_global(describe_total)


@pages.before_request
def _read_own_tools_again() -> None:
    """The user may have edited one since the server started."""
    with use_lab(current_site().lab):
        pass


@pages.get("/experiments")
def index() -> str:
    lab = current_site().lab
    found = [
        (name, path.parent == lab.experiments, *_load(name))
        for name, path in sorted(named_experiments(lab).items())
    ]
    return render_template("experiments.html", found=found)


@pages.get("/experiments/<name>")
def show(name: str) -> str:
    site = current_site()
    if name not in named_experiments(site.lab):
        abort(404, "This lab has no such experiment.")
    experiment, fault = _load(name)
    answer = host_statuses(site, afresh=False)
    hosts = [host for host in answer.value[0] if host["in_inventory"]] if answer.value else []
    return render_template(
        "experiment.html",
        name=name,
        experiment=experiment,
        fault=fault,
        hosts=hosts,
        is_looking=answer.pending,
    )


@pages.post("/experiments/<name>")
def run(name: str) -> Response:
    return start("run", *chosen_hosts(), *experiment_words(name))


@pages.route("/new-experiment", methods=["GET", "POST"], defaults={"name": ""})
@pages.route("/experiments/<name>/edit", methods=["GET", "POST"])
def edit(name: str) -> tuple[str, int] | Response:
    """The form carries the file as it was opened, and the draft that its fields lie over."""
    lab, typed = current_site().lab, request.form
    if request.method == "POST":
        opened = OpenedFile(name, _unpacked("opened"))
        draft = _unpacked("draft").decode(errors="replace")
    else:
        opened = OpenedFile.of(lab, name) if name else OpenedFile(name, NEW_FILE)
        draft = opened.text
    new_name = re.sub(r"\.ya?ml$", "", typed.get("name", name).strip())
    form = _form(new_name, draft, typed.get("view", ""), typed)
    if "go" in typed and form.has_all_typed:
        draft = form.text
        form = _form(new_name, draft, typed["go"], {})
    if "save" in typed and not form.errors:
        try:
            refuse_if_awaited(lab, new_name)
            opened.save(lab, new_name, form.text)
        except (UsageError, OSError) as error:
            form.errors["name"] = str(error)
        else:
            return redirect(url_for(".show", name=new_name, saved=1), 303)
    path = named_experiments(lab).get(name)
    page = render_template(
        "edit.html",
        name=name,
        new_name=new_name,
        form=form,
        has_fields=isinstance(form, FieldForm),
        opened=base64.b64encode(opened.content).decode(),
        draft=base64.b64encode(draft.encode()).decode(),
        is_shipped=path is not None and path.parent != lab.experiments,
    )
    return page, 422 if "save" in typed else 200


def experiment_words(name: str) -> list[str]:
    """How a command names the experiment that a form has chosen."""
    _, fault = _load(name)
    if fault:
        raise UsageError(fault)
    return ["--quick"] * ("quick" in request.form) + ["--"] * name.startswith("-") + [name]


def _form(name: str, draft: str, view: str, typed: Mapping[str, str]) -> TextForm:
    """`view` is `text`, or else `part:NAME`. A file that fits no fields opens as text."""
    lab = current_site().lab
    form = TextForm(lab, name, typed.get(TEXT, draft).replace("\r\n", "\n"))
    if view != TEXT:
        with suppress(LabError):
            form = FieldForm(lab, name, draft, view.removeprefix("part:"), typed)
    form.plan()
    return form


def _load(name: str) -> tuple[Experiment | None, str]:
    lab = current_site().lab
    try:
        experiment_path(lab, name)
        return load_experiment(name, lab), ""
    except LabError as error:
        return None, str(error)


def _unpacked(field: str) -> bytes:
    try:
        return base64.b64decode(request.form[field], validate=True)
    except ValueError:
        abort(400, "The form was not sent whole.")
