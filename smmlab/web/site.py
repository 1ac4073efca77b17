"""What one web server keeps in memory. All else is in the lab directory."""

import secrets
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from flask import current_app, request

from smmlab.core.places import Lab
from smmlab.web.background import Background
from smmlab.web.results_watch import ResultsWatch


@dataclass
class Site:
    lab: Lab
    token: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)
    # A browser sends a cookie to every port of its host. One under a path that nobody can guess
    # does not reach the other servers on loopback, such as a VM's.
    prefix: str = field(default_factory=lambda: f"/{secrets.token_hex(8)}")
    background: Background = field(default_factory=Background)
    host_looks: int = 0  # raising it has the hosts asked again
    last_change: object = None  # of the lab's hosts, as of when no command was using it

    @cached_property
    def results(self) -> ResultsWatch:
        return ResultsWatch(self.lab.results)


def current_site() -> Site:
    return cast(Site, current_app.extensions["smmlab"])


def is_poll() -> bool:
    """Whether an open page is bringing itself up to date, and nobody has asked for it anew."""
    return "X-Poll" in request.headers
