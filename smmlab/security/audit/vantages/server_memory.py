from collections.abc import Iterator, Sequence

from smmlab.core.errors import LabError
from smmlab.core.modes import Mode
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.key_search import Piece

NAME = "server-memory"
SUMMARY = "the memory of the mode's own server processes, which is what a Heartbleed would reach"
STRENGTH = 10
PER_MODE = True


def pieces(audited: AuditedHost, modes: Sequence[Mode]) -> Iterator[Piece]:
    (mode,) = modes
    shell = audited.host.shell
    group = shell.run(["systemctl", "show", "--property=ControlGroup", "--value", mode.unit])
    if not (path := group.check().stdout.strip()):
        raise LabError(f"{mode.unit} is not running")
    for pid in shell.run(["cat", f"/sys/fs/cgroup{path}/cgroup.procs"]).check().stdout.split():
        yield from audited.probe.process(int(pid), mode.program)
