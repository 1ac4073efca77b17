"""Where an attacker may stand. Each module here is a Vantage."""

import importlib
import pkgutil
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Protocol, cast

from smmlab.core.errors import LabError
from smmlab.core.modes import Mode
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.key_search import Piece


class OutOfReachError(LabError):
    """This kind of host offers no such view, which is no fault."""


class NotPermittedError(LabError):
    """The view is there, but this user may not take it."""


class Vantage(Protocol):
    NAME: str
    SUMMARY: str
    STRENGTH: int
    PER_MODE: bool  # whether each mode has a view of its own

    def pieces(self, audited: AuditedHost, modes: Sequence[Mode]) -> Iterator[Piece]:
        """Any piece of SMRAM comes first, so that the rest is searched for a key in it."""


@cache
def all_vantages() -> dict[str, Vantage]:
    """By name, the weakest first."""
    found = (
        cast(Vantage, importlib.import_module(f"{__name__}.{module.name}"))
        for module in pkgutil.iter_modules(__path__)
    )
    return {vantage.NAME: vantage for vantage in sorted(found, key=lambda each: each.STRENGTH)}
