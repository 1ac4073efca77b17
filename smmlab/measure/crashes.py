"""Finding out, after a sample has failed, whether its server crashed, and what that said."""

from smmlab.core.modes import Mode
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.measure.controls import CrashReport
from smmlab.provision.deploy.services import unit_states

_JOURNAL_LINES = 200


def read_crash_report(host: Host, mode: Mode) -> CrashReport:
    units = deployed.units_of(mode)
    crashed = [unit for unit, state in unit_states(host, units).items() if state == "failed"]
    journal = ["journalctl", "--boot", f"--lines={_JOURNAL_LINES}", "--no-pager", "--quiet"]
    journal += [f"--unit={unit}" for unit in units]
    return CrashReport(crashed, f"$ {' '.join(journal)}\n{host.shell.run(journal).stdout}")
