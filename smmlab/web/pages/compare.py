"""Two hosts, platforms or runs side by side, and measuring two variants."""

from collections.abc import Iterator
from urllib.parse import urlencode

from flask import Blueprint, render_template, request
from werkzeug import Response

from smmlab.core.errors import UsageError, unknown
from smmlab.experiment.load import named_experiments
from smmlab.provision.variants.folder import variant_folders
from smmlab.report.analysis.comparison import compare
from smmlab.report.comparison_blocks import comparison_blocks
from smmlab.results.records import DEFAULT_VARIANT
from smmlab.web.background import WAIT_SECONDS, Answer
from smmlab.web.pages.activity import start
from smmlab.web.pages.experiments import experiment_words
from smmlab.web.pages.runs import Listing, listing
from smmlab.web.report_view import View, download, format_version, views
from smmlab.web.site import Site, current_site

pages = Blueprint("compare", __name__)
_MOST_OFFERED = 30


@pages.get("/compare")
def index() -> str | Response:
    site, ticked = current_site(), sorted(request.args.getlist("run"))
    if "ticked" in request.args and len(ticked) != 2:
        raise UsageError(f"Tick exactly two runs to compare, and not {len(ticked)}.")
    a, b = ticked if len(ticked) == 2 else (request.args.get(side, "").strip() for side in "ab")
    if "file" in request.args:
        return download(_comparison(site, a, b, wait=None))
    answer = _comparison(site, a, b) if a and b else None
    runs = listing(site, wait=0 if answer else WAIT_SECONDS)
    found = runs.value or Listing()
    return render_template(
        "compare.html",
        a=a,
        b=b,
        answer=answer,
        is_listing=runs.pending,
        hosts=found.hosts,
        runs=[run for run in found.runs[:_MOST_OFFERED] if run["hosts"]],
        of_variants=found.of_variants[:_MOST_OFFERED],
        variants=_variants(site),
        experiments=sorted(named_experiments(site.lab)),
    )


@pages.post("/compare")
def measure_variants() -> Response:
    site, form = current_site(), request.form
    names = [form.get(side, "") for side in "ab"]
    for name in names:
        if name not in _variants(site):
            raise UsageError(unknown("variant", name, _variants(site)))
    if names[0] == names[1]:
        raise UsageError("Choose two different variants.")
    if not (experiment := form.get("experiment")):
        return start("compare", "--variants", *names)
    return start("compare", "--variants", *names, *experiment_words(experiment))


def _variants(site: Site) -> list[str]:
    return [DEFAULT_VARIANT, *variant_folders(site.lab)]


def _comparison(site: Site, a: str, b: str, wait: float | None = WAIT_SECONDS) -> Answer[View]:
    def make() -> Iterator[View]:
        blocks = list(comparison_blocks(compare(site.lab, a, b)))
        yield from views(site, [("B against A", blocks)], f"/compare?{urlencode({'a': a, 'b': b})}")

    version = site.results.version, format_version(site)
    return site.background.get(("compare", a, b), version, make, wait)
