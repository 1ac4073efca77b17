"""Whether the lab's own boards, measuring tools and power drivers load."""

from collections.abc import Callable, Iterator
from functools import partial

from smmlab.core.boards import all_boards
from smmlab.core.errors import UsageError
from smmlab.measure.tool import TOOLS
from smmlab.power.drivers import DRIVERS, all_power_settings
from smmlab.workflows.doctor.finding import Finding


def findings() -> list[Finding]:
    try:
        checks = list(_checks())
    except UsageError as error:
        return [_fault(error)]
    found = []
    for check in checks:
        try:
            check()
        except UsageError as error:
            found.append(_fault(error))
    boards = [] if found else [name for name, board in all_boards().items() if board.own_folder]
    if not found and (names := [*boards, *TOOLS.own(), *DRIVERS.own()]):
        found.append(Finding("extensions", "ok", ", ".join(names)))
    return list(dict.fromkeys(found))


def _checks() -> Iterator[Callable[[], object]]:
    yield all_boards
    for modules in (TOOLS, DRIVERS):
        yield from (partial(modules.load, name) for name in modules.own())
    yield all_power_settings


def _fault(error: UsageError) -> Finding:
    return Finding("extensions", "fault", str(error), "mend that file, or move it out of the lab")
