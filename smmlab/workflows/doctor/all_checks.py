from collections.abc import Sequence

from smmlab.ansible.read_inventory import read_inventory
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.workflows.doctor import (
    ansible_config,
    controller,
    extensions,
    inventory,
    results,
    state,
)
from smmlab.workflows.doctor.experiments import experiment_fault
from smmlab.workflows.doctor.finding import Finding
from smmlab.workflows.nightly.settings import FILE_NAME, load_settings
from smmlab.workflows.nightly.start import check_startable


def run_checks(lab: Lab, flags: Sequence[str] = ()) -> list[Finding]:
    own = extensions.findings()
    # The inventory's variables are checked against the boards and the drivers.
    setup = [] if any(each.state == "fault" for each in own) else _setup(lab, flags)
    return [*setup, *own, *state.findings(lab), *results.findings(lab)]


def _setup(lab: Lab, flags: Sequence[str]) -> list[Finding]:
    try:
        hosts = read_inventory(lab, flags)
    except UsageError as error:
        cause, _, advice = str(error).strip().rpartition(". ")
        unread = Finding(
            "inventory", "fault", cause or advice, advice if cause else f"edit {lab.inventory}"
        )
        return [*controller.findings(lab, []), unread]
    found = [*controller.findings(lab, hosts), *inventory.findings(lab, hosts)]
    found += [*ansible_config.findings(lab), *_nightly(lab)]
    return list(dict.fromkeys(found))  # the inventory and a night may name one bad experiment


def _nightly(lab: Lab) -> list[Finding]:
    if not (path := lab.root / FILE_NAME).exists():
        return []
    try:
        check_startable(lab, load_settings(lab)[0])
    except UsageError as error:
        return [experiment_fault(error) or Finding("nightly", "fault", str(error), f"edit {path}")]
    return [Finding("nightly", "ok", FILE_NAME)]
