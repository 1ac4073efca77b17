"""The first page: each host as `status` finds it, what to do next, and the hosts' consoles."""

import json
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from flask import Blueprint, abort, render_template

from smmlab.ansible.lab_lock import lab_holder
from smmlab.ansible.read_inventory import read_inventory
from smmlab.core.errors import LabError
from smmlab.core.host_kinds import kind_of
from smmlab.core.places import Lab
from smmlab.hosts.host import check_host_name
from smmlab.hosts.vm.placement import read_placement
from smmlab.hosts.vm.qemu import CONSOLE_LOG
from smmlab.web.background import Answer
from smmlab.web.jobs import plain_end, smmlab_argv, tail
from smmlab.web.site import Site, current_site, is_poll

pages = Blueprint("hosts", __name__)
Status = dict[str, Any]
_FRESH = timedelta(seconds=5)
_PATIENCE_SECONDS = 600
# The page has a place of its own for each of these. It lists whatever else `status` says.
_PLACED = ("host", "state", "machine", "emulated", "cause", "modes", "behind", "in_inventory")
_LABELS = {"vm_host": "Runs on", "acme_expires": "ACME certificate expires"}


@pages.get("/")
def index() -> str:
    site = current_site()
    answer = host_statuses(site, afresh=not is_poll())
    hosts, laptops, complaint = answer.value or ([], [], "")
    return render_template(
        "hosts.html",
        answer=answer,
        hosts=[(host, list(_facts(host))) for host in hosts],
        laptops=laptops,
        complaint=complaint,
        has_results=any("run.json" in stamp for stamp in site.results.stamps().values()),
    )


@pages.get("/hosts/<name>/console")
def console(name: str) -> str:
    """This log is all that is ever shown of state/."""
    site = current_site()
    try:
        check_host_name(name)
    except LabError:
        abort(404, "No host has such a name.")
    is_remote = read_placement(site.lab, name).ssh is not None
    if is_remote:
        site.host_looks += not is_poll()
        answer = site.background.get(
            ("console", name),
            site.host_looks,
            lambda: [plain_end(_ask(site.lab, "console", name).stdout)],
        )
    else:
        answer = Answer(tail(site.lab.host_state(name) / CONSOLE_LOG), pending=False)
    return render_template("console.html", name=name, answer=answer, follows=not is_remote)


def host_statuses(site: Site, *, afresh: bool) -> Answer[tuple[list[Status], list[str], str]]:
    """Asking takes seconds and logs in to each host, so an open page does not keep doing it."""
    known = site.background.peek("status")
    if afresh and not known.pending and datetime.now(UTC) - known.time > _FRESH:
        site.host_looks += 1
    if not lab_holder(site.lab):
        files = (site.lab.state / "lock", site.lab.inventory)
        site.last_change = [path.exists() and path.stat().st_mtime_ns for path in files]
    version = site.host_looks, site.last_change
    return site.background.get("status", version, lambda: [_look(site.lab)], wait=0)


def _look(lab: Lab) -> tuple[list[Status], list[str], str]:
    """The hosts, the names of the laptops, and why any host is missing."""
    done = _ask(lab, "status", "--json")
    laptops = [host.name for host in read_inventory(lab) if kind_of(host.groups).is_laptop]
    return json.loads(done.stdout), laptops, plain_end(done.stderr) if done.returncode else ""


def _ask(lab: Lab, *words: str) -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run(
            smmlab_argv(lab, *words),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            start_new_session=True,  # so that nothing asks for a password on the server's terminal
        )
    except subprocess.TimeoutExpired:
        raise LabError(f"`smmlab {words[0]}` gave no answer") from None
    if done.returncode and not done.stdout:
        raise LabError(plain_end(done.stderr))
    return done


def _facts(host: Status) -> Iterator[tuple[str, str]]:
    guard = host["sleep_guard"] or {}
    shown = host | {"sleep_guard": guard.get("state"), "guesses_left": guard.get("guesses_left")}
    for key, value in shown.items():
        if value and key not in (*_PLACED, "ssh_config"):
            label = _LABELS.get(key, key.replace("_", " ").capitalize())
            yield label, "yes" if value is True else str(value)
