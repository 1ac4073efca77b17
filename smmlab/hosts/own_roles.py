"""A host's record of the lab's own roles and playbooks that have been applied to it.

It is on the host because their changes are. Nothing undoes those, so no entry is ever dropped.
"""

from collections.abc import Collection, Mapping

from pydantic import BaseModel, TypeAdapter, ValidationError

from smmlab.core.errors import LabError
from smmlab.core.files import HostFile
from smmlab.hosts.host import Host
from smmlab.hosts.sync import write_files

RECORD = "/var/lib/smmlab/own-roles.json"


class Applied(BaseModel):
    files: str  # a digest
    variables: dict[str, str] = {}  # stand-ins, as a value may be a secret
    finished: bool = False


_ENTRIES = TypeAdapter(dict[str, Applied])


def read_applied(host: Host) -> dict[str, Applied]:
    stored = host.shell.run(["sh", "-c", 'test ! -e "$0" || cat "$0"', RECORD]).check()
    try:
        return _ENTRIES.validate_json(stored.output or "{}")
    except ValidationError:
        raise LabError(
            f"{RECORD} on {host.name} is damaged. Remove it, and run `smmlab up`"
        ) from None


def record_start(host: Host, starting: Mapping[str, Applied]) -> None:
    _write(host, {**read_applied(host), **starting})


def record_finish(host: Host, names: Collection[str]) -> None:
    entries = read_applied(host)
    for name in entries.keys() & names:
        entries[name].finished = True
    _write(host, entries)


def _write(host: Host, entries: dict[str, Applied]) -> None:
    write_files(host.shell, [HostFile(RECORD, _ENTRIES.dump_json(entries, indent=1))])
