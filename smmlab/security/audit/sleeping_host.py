"""The audit of a sleeping VM, from outside: for its key, the wrapping secrets and the password."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from smmlab.core.errors import LabError
from smmlab.hosts.host import Host
from smmlab.hosts.vm.monitor import tseg
from smmlab.hosts.vm.tpm import TPM_STATE
from smmlab.hosts.vm.transfer import fetch
from smmlab.provision.sleep_guard.passwords import authorisation
from smmlab.provision.sleep_guard.record import read_record
from smmlab.results.audits import Finding
from smmlab.results.inspections import Check
from smmlab.security.audit.guard_secrets import GuardSecrets, work_out_secrets
from smmlab.security.audit.hypervisor import open_hypervisor
from smmlab.security.audit.key_search import Piece, Search

_KEY, _WRAPPED, _PUBLIC = "the key", "the wrapped key", "the key's public half"
_STRETCHED, _PASSWORD = "the TPM's form of the password", "the password as typed"
_LEAST_PASSWORD = 12  # bytes. A shorter one may be a word that any system's memory holds


@dataclass
class _View:
    """Where each thing lay in one view of memory."""

    name: str
    size: int = 0
    places: dict[str, str] = field(default_factory=dict)


class _Sought:
    def __init__(self, scalars: Mapping[str, bytes], password: bytes) -> None:
        self._search, self._password = Search(scalars), password
        self.values = {**scalars, _PASSWORD: password} if password else scalars

    def places_in(self, piece: Piece) -> dict[str, str]:
        found = {name: at for (name, _), at in self._search.first_matches(piece.data).items()}
        if self._password and (at := piece.data.find(self._password)) >= 0:
            found[_PASSWORD] = at
        return {name: f"{piece.region} at {piece.address + at:#x}" for name, at in found.items()}


def audit_sleeping(
    host: Host, mode: str, password: str | None
) -> tuple[list[Finding], list[Check]]:
    """The checks that do not hold are problems, as is a finding that is wrong."""
    enrolment = read_record(host).enrolment
    if enrolment is None:
        raise LabError("it sleeps with no password, so the lab does not know which key to seek")
    with open_hypervisor(host) as hypervisor:
        span = tseg(hypervisor.vm_folder)
        smram = b"".join(piece.data for piece in hypervisor.dram(span))
        secrets = work_out_secrets(enrolment, smram, fetch(hypervisor.vm_folder, TPM_STATE))
        if secrets.key is None:
            raise LabError(
                "SMRAM does not hold the key, and neither does it with the TPM's help: the key was "
                "deleted or is damaged, so the rest of memory cannot be searched for it"
            )
        if password and authorisation(password, enrolment.salt) != secrets.stretched_password:
            raise LabError("that is not its password, so a search for it would prove nothing")
        typed = (password or "").encode()
        scalars = {_KEY: secrets.key, _PUBLIC: enrolment.enclave_key[1:33], **secrets.wrapping}
        optional = {_WRAPPED: secrets.wrapped_key, _STRETCHED: secrets.stretched_password}
        scalars |= {name: value for name, value in optional.items() if value}
        sought = _Sought(scalars, typed if len(typed) >= _LEAST_PASSWORD else b"")
        bus = _search("bus", hypervisor.bus(), sought)
        dram = _search("dram", hypervisor.dram(range(hypervisor.memory_bytes)), sought)
    if not host.is_asleep():
        raise LabError("it woke during the audit")
    findings = [
        Finding(
            mode=mode,
            vantage=view.name,
            expected=False,
            found=_KEY in view.places,
            places=tuple(place for name, place in view.places.items() if name == _KEY),
            searched_bytes=view.size,
        )
        for view in (bus, dram)
    ]
    return findings, list(_checks(secrets, sought, bus, dram))


def _search(name: str, pieces: Iterable[Piece], sought: _Sought) -> _View:
    view = _View(name)
    for piece in pieces:
        if not view.size:
            _require_planted_found(piece, sought)
        view.size += len(piece.data)
        view.places = sought.places_in(piece) | view.places
    if _PUBLIC not in view.places:
        raise LabError(f"{_PUBLIC} was not found from {name}, so that search proves nothing")
    return view


def _require_planted_found(piece: Piece, sought: _Sought) -> None:
    """The control for each secret: it is put into the controller's copy of some of that memory."""
    planted = b"\xa5".join(chain([piece.data[: 1 << 20]], sought.values.values(), [bytes(8)]))
    if missed := sought.values.keys() - sought.places_in(Piece("", 0, planted)).keys():
        raise LabError(f"the search misses {min(missed)} where it is, so it proves nothing")


def _checks(secrets: GuardSecrets, sought: _Sought, bus: _View, dram: _View) -> Iterator[Check]:
    is_hidden = _WRAPPED in dram.places and _WRAPPED not in bus.places
    yield Check(
        name="Key wrapped in SMRAM",
        holds=is_hidden,
        detail=dram.places.get(_WRAPPED, "no wrapped key was found")
        + (f", and from bus in {bus.places[_WRAPPED]}" if _WRAPPED in bus.places else ""),
    )
    groups = {"No wrapping secret": list(secrets.wrapping), "No password": [_STRETCHED, _PASSWORD]}
    for title, names in groups.items():
        known = [name for name in names if name in sought.values]
        leaks = [
            f"{name} is in {view.places[name]}"
            for view in (bus, dram)
            for name in known
            if name in view.places
        ]
        detail = f"sought from bus and dram, each with a control: {', '.join(known)}"
        if _PASSWORD in names and _PASSWORD not in known:
            detail += f". As typed, it takes --password-file and {_LEAST_PASSWORD} bytes or more"
        holds = not leaks if known else None
        yield Check(name=f"{title} in memory", holds=holds, detail="; ".join(leaks) or detail)
