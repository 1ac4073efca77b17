"""The audit of one host: its locks, and each mode's key from each vantage."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import product

from smmlab import __version__
from smmlab.core.errors import HostLostError, LabError
from smmlab.core.modes import all_modes
from smmlab.hosts.deployed import Deployment, read_deployment
from smmlab.hosts.facts import read_facts
from smmlab.hosts.flashed import flashed_roms
from smmlab.hosts.host import Host
from smmlab.hosts.machine_lock import lock_host_machines
from smmlab.hosts.provenance import running_build
from smmlab.provision.deploy.services import serve, unit_states
from smmlab.provision.deploy.settings import select_modes
from smmlab.results.audits import Audit, Finding
from smmlab.results.inspections import Check
from smmlab.results.machine_kind import MachineKind
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.memory_view import finding, search_view
from smmlab.security.audit.platform_locks import read_locks
from smmlab.security.audit.probe import PROGRAM, Probe
from smmlab.security.audit.served_keys import Key, served_key
from smmlab.security.audit.sleeping_host import audit_sleeping
from smmlab.security.audit.vantages import NotPermittedError, OutOfReachError, Vantage, all_vantages


@dataclass
class _AuditRecord:
    machine: MachineKind
    lenient: bool = False
    build: dict[str, str] = field(default_factory=dict)
    cells: dict[tuple[str, str], Finding] = field(default_factory=dict)
    locks: list[Check] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    has_own_controls: bool = False  # so it needs no other mode's key to prove itself on

    def not_searched(self, modes: Iterable[str], vantages: Iterable[str], why: object) -> None:
        """`why` also counts as a problem if it is an error other than OutOfReachError."""
        for mode, vantage in product(modes, vantages):
            self.cells.setdefault((mode, vantage), finding(mode, vantage, None, reason=str(why)))
        if isinstance(why, LabError) and not isinstance(why, OutOfReachError):
            self.problems.append(str(why))


def audit_host(
    host: Host,
    *,
    flashed_from_inside: bool = False,
    lenient: bool = False,
    is_locked: bool = False,
    password: str | None = None,
) -> Audit:
    """A host that fails gets an audit too, so that no older one stands in for it.

    `lenient` is for an audit that the user did not ask for by name. A vantage that the lab's
    set-up rules out is then "not searched", and no problem.
    """
    started, record = datetime.now(UTC), _AuditRecord(host.machine_kind(), lenient)
    try:
        if host.is_asleep():
            with lock_host_machines(host):
                _audit_asleep(host, password, record)
        elif (deployment := read_deployment(host)).modes:  # one that is off need not wait its turn
            with nullcontext() if is_locked else lock_host_machines(host):
                audited = _prepare_host(host, deployment, record)
                _audit(replace(audited, flashed_from_inside=flashed_from_inside), record)
        else:
            facts = read_facts(host.shell)
            record.build = running_build(host, facts, deployment)
            record.machine = host.machine_kind(facts)
            record.not_searched(all_modes(), all_vantages(), "it has no servers")
    except LabError as error:
        record.not_searched(all_modes(), all_vantages(), error)
    findings = [record.cells[mode, vantage] for mode in all_modes() for vantage in all_vantages()]
    if lenient:
        findings = without_unproven(findings)
    problems = problems_of(findings, has_own_controls=record.has_own_controls)
    return Audit(
        time=started,
        lab=host.lab.name,
        smmlab=__version__,
        host=host.name,
        emulated=record.machine != "hardware",
        machine=record.machine,
        build=record.build,
        firmware=record.build.get("firmware"),
        vantages={name: vantage.SUMMARY for name, vantage in all_vantages().items()},
        findings=findings,
        locks=record.locks,
        problems=list(dict.fromkeys([*problems, *record.problems])),
    )


def _audit(audited: AuditedHost, record: _AuditRecord) -> None:
    record.locks, problems = read_locks(audited)
    record.problems += problems
    keys = {}
    for mode in audited.modes:
        try:
            keys[mode.name] = served_key(audited, mode)
        except HostLostError:
            raise
        except LabError as error:
            record.not_searched([mode.name], all_vantages(), error)
    if not keys:
        return
    # The strongest goes first: it reveals the SMM key, and a view from outside disturbs no memory.
    for vantage in reversed(all_vantages().values()):
        # The other views hold its owner's secrets too.
        if not (vantage.PER_MODE or audited.host.kind.is_dedicated):
            reason = audited.host.kind.never("this host", "searched beyond the lab's own servers")
            record.not_searched(keys, [vantage.NAME], reason)
            continue
        audited.host.say(f"searching from {vantage.NAME}")
        if vantage.PER_MODE:
            for name, key in keys.items():
                _search_from(vantage, audited, {name: key}, record)
        else:
            _search_from(vantage, audited, keys, record)


def _audit_asleep(host: Host, password: str | None, record: _AuditRecord) -> None:
    for rom in flashed_roms(host.lab, host.name) or ():
        record.build["firmware"] = f"smmlab-{rom.build_id}"
    mode = next(name for name, each in all_modes().items() if each.is_in_firmware)
    host.say("it is asleep, so it is searched from bus and dram")
    findings, record.locks = audit_sleeping(host, mode, password)
    record.has_own_controls = True
    record.cells = {(each.mode, each.vantage): each for each in findings}
    record.problems += [f"{c.name}? No: {c.detail}" for c in record.locks if c.holds is False]
    record.not_searched(
        all_modes(), all_vantages(), "it is asleep, and only the key in SMM is guarded"
    )


def _prepare_host(host: Host, deployment: Deployment, record: _AuditRecord) -> AuditedHost:
    facts = read_facts(host.shell)
    record.build, record.machine = (
        running_build(host, facts, deployment),
        host.machine_kind(facts),
    )
    if host.shell.run(["test", "-x", PROGRAM]).status != 0:
        raise LabError(f"{host.name} has no {PROGRAM}. Run `smmlab up`")
    # The firmware may have been restored since the servers were deployed.
    _, unavailable = select_modes([], has_enclave=facts.build_id is not None, has_tpm=facts.has_tpm)
    unavailable |= deployment.unavailable
    for name in all_modes().keys() - {*deployment.mode_names} - unavailable.keys():
        unavailable[name] = "it is not deployed"
    for name in all_modes().keys() & unavailable.keys():
        record.not_searched([name], all_vantages(), f"{name} is not available: {unavailable[name]}")
    modes = [mode for mode in deployment.modes if mode.name not in unavailable]
    # Only after a reboot or a crash: certifying loads each software key into one more process.
    if modes and set(unit_states(host, [mode.unit for mode in modes]).values()) != {"active"}:
        try:
            host.say(f"started {', '.join(serve(host))}")
        except HostLostError:
            raise
        except LabError as error:
            record.problems.append(str(error))
    return AuditedHost(host, facts, Probe(host.shell), modes)


def _search_from(
    vantage: Vantage, audited: AuditedHost, keys: Mapping[str, Key], record: _AuditRecord
) -> None:
    modes = [all_modes()[name] for name in keys]
    try:
        for found in search_view(vantage.NAME, vantage.pieces(audited, modes), keys):
            record.cells[found.mode, found.vantage] = found
    except (HostLostError, OutOfReachError) as error:
        record.not_searched(keys, [vantage.NAME], error)
    except NotPermittedError as error:
        record.not_searched(keys, [vantage.NAME], str(error) if record.lenient else error)
    except LabError as error:
        record.not_searched(keys, [vantage.NAME], LabError(f"from {vantage.NAME}, {error}"))


def problems_of(findings: Sequence[Finding], *, has_own_controls: bool = False) -> Iterator[str]:
    """Wrong findings, and vantages that say "not found" with no key to prove themselves on."""
    yield from (_describe_wrong(each) for each in findings if each.is_wrong)
    if not has_own_controls:
        yield from _unproven(findings).values()


def without_unproven(findings: Sequence[Finding]) -> list[Finding]:
    """Changes each "not found" that proves nothing into "not searched"."""
    unproven = _unproven(findings)
    kept = []
    for each in findings:
        if each.found is False and each.vantage in unproven:
            each = finding(each.mode, each.vantage, None, reason=unproven[each.vantage])
        kept.append(each)
    return kept


def _unproven(findings: Sequence[Finding]) -> dict[str, str]:
    reasons = {}
    for vantage in all_vantages():
        searched = [each for each in findings if each.vantage == vantage and each.found is not None]
        if searched and not any(each.expected or each.found for each in searched):
            controls = [name for name, mode in all_modes().items() if vantage in mode.exposed_to]
            reasons[vantage] = (
                f"no key that must be found from {vantage} was sought, so this search proves "
                f"nothing. It needs one of these among server_modes: {', '.join(controls)}"
            )
    return reasons


def _describe_wrong(wrong: Finding) -> str:
    if wrong.found:
        return f"the key of {wrong.mode} leaks to {wrong.vantage}: {wrong.places[0]}"
    return (
        f"the key of {wrong.mode} was not found from {wrong.vantage}, where it must be, "
        "so this search proves nothing"
    )
