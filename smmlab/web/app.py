"""The Flask application: its guard, its pages, and how it shows an error."""

import shlex
from pathlib import Path

import jinja2
from flask import Flask, Response, render_template, send_file
from werkzeug.exceptions import HTTPException

from smmlab import report
from smmlab.ansible.lab_lock import lab_holder
from smmlab.core.errors import LabError, UsageError
from smmlab.report.page import with_code
from smmlab.report.text.wording import heading, when
from smmlab.results.labels import counted
from smmlab.results.machine_kind import with_kind
from smmlab.web import guard
from smmlab.web.pages import activity, compare, experiments, hosts, runs, samples, trends
from smmlab.web.site import Site

_REPORT_STYLE = Path(report.__file__).with_name("page.css")
_KEPT_SECONDS = 3600  # each server has addresses of its own, so no copy is ever out of date


def create_app(site: Site) -> Flask:
    app = Flask(__package__)
    app.extensions["smmlab"] = site
    app.config.update(
        MAX_CONTENT_LENGTH=guard.MAX_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=guard.MAX_REQUEST_BYTES,
        SEND_FILE_MAX_AGE_DEFAULT=_KEPT_SECONDS,
    )
    app.jinja_options = {
        "undefined": jinja2.StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters.update(with_code=with_code, heading=heading, when=when)
    app.jinja_env.filters["twice"] = lambda value: (value, value)  # a choice that is its own label
    app.jinja_env.globals.update(counted=counted, with_kind=with_kind, lab=site.lab)
    app.context_processor(lambda: {"holder": lab_holder(site.lab)})
    app.before_request(guard.refuse_strangers)
    app.after_request(guard.protect)
    for module in (hosts, experiments, activity, runs, samples, compare, trends):
        app.register_blueprint(module.pages)

    @app.template_global()
    def command(*words: str) -> str:
        """As it can be pasted into any terminal."""
        return shlex.join(["smmlab", "-C", str(site.lab.root), *words])

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[str, int]:
        page = render_template("error.html", title=error.name, cause=error.description)
        return page, error.code or 500

    @app.errorhandler(LabError)
    @app.errorhandler(OSError)
    def failed(error: Exception) -> tuple[str, int]:
        page = render_template("error.html", title="That could not be done", cause=str(error))
        return page, 400 if isinstance(error, UsageError) else 500

    @app.get("/report.css")
    def report_style() -> Response:
        return send_file(_REPORT_STYLE)

    return app
