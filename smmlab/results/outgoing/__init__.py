"""The one list of the text that may leave a lab: in a bundle, report, table or notification.

Numbers, times and fixed choices always may. Any other field is withheld until it is listed here.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Literal, TypeVar, cast, get_args, get_origin

from pydantic import JsonValue

from smmlab.results.attestations import Attestation
from smmlab.results.audits import Audit, Finding, VariantAudit
from smmlab.results.inspections import Check, Inspection
from smmlab.results.integrity_checks import ChangedPage, IntegrityCheck
from smmlab.results.nights import Verdict
from smmlab.results.outgoing.host_text import kernel_arguments, nginx_configuration
from smmlab.results.outgoing.levels import outgoing_cell, outgoing_level
from smmlab.results.outgoing.messages import own_words
from smmlab.results.outgoing.withheld import stand_in
from smmlab.results.records import (
    Baseline,
    Factor,
    Failure,
    Imported,
    Metric,
    Patch,
    Plan,
    Record,
    Run,
    Sample,
    Setup,
    Variant,
)
from smmlab.results.scans import (
    Certificate,
    ClientResult,
    Key,
    Rating,
    Reason,
    Scan,
    ServerFacts,
    Suite,
)

Kind = TypeVar("Kind", bound=Record)

# Fields that leave as they are: names, labels, and what any client of a server can see.
_WHOLE: Mapping[type[Record], str] = {
    Run: "id lab smmlab commit hosts like night on_variant bisection",
    Variant: "commit flavour coreboot_options",
    Patch: "name sha256",
    VariantAudit: "run variant",
    Imported: "label lab_name lab_id",
    Plan: "experiment description tool",
    Metric: "label unit",
    Factor: "name notes",
    Baseline: "factor",
    Setup: "host load_host platform",
    Failure: "host",
    Sample: "host setup",
    Verdict: "stage host",
    Inspection: "lab smmlab host build",
    Scan: "target name mode program scanner not_checked",
    ServerFacts: "application_protocols extensions server_header hsts_error"
    " browsers_without_forward_secrecy",
    Suite: "name key_exchange authentication cipher",
    Key: "name",
    Certificate: "subject issuer names signature_hashes sha256 distrust",
    Rating: "guide",
    Reason: "text",
    ClientResult: "name version",
    Audit: "firmware vantages",
    Finding: "mode vantage places",
    Check: "name",
    Attestation: "build_id pcrs",
    IntegrityCheck: "baseline",
    ChangedPage: "symbols",
}
# Fields of which only smmlab's own words leave.
_MESSAGES: Mapping[type[Record], str] = {
    Verdict: "detail",
    Scan: "error",
    ClientResult: "detail",
    Audit: "problems",
    Finding: "reason",
    Check: "detail",
    Attestation: "reason",
    IntegrityCheck: "reason",
}
# A night's stages whose account quotes nothing when they pass.
_PLAIN_STAGES = ("tidy", "health", "measure", "scan", "report", "check", "heartbeat")
# Those that fail with a server's answer, less its own secret, or with the names of damaged files.
_PLAIN_FAILURES = ("webhook", "mail", "heartbeat", "stored results")

# Keys of the records' open-ended parts. A listed key leaves with all that is under it.
_PROVENANCE = """
    firmware firmware_vendor kernel release cpu microcode mitigations tpm openssl nginx
    server_build accelerator qemu swtpm vm_host vm_host_cpu vm_host_kernel quieting load_quieting
    server_configuration h2load late_launch_instruction smi_stops clock_source tool_packages columns
    variant commit tool_sha256 own_roles/*/files own_roles/*/variables
    firmware_manifest/board firmware_manifest/source firmware_manifest/flavour
    firmware_manifest/build_id firmware_manifest/enclave_hash firmware_manifest/sha256
    firmware_manifest/config firmware_manifest/config_sha256 firmware_manifest/inspection
    firmware_manifest/measurements firmware_manifest/patches firmware_manifest/toolchain
    firmware_manifest/sources/*/version firmware_manifest/sources/*/commit
    firmware_manifest/sources/*/sha256 firmware_manifest/sources/*/package
    firmware_manifest/sources/*/only firmware_manifest/sources/*/archive_sha256
    firmware_manifest/sources/*/release firmware_manifest/patches_left_out
"""
_PROVENANCE_PARTS: Mapping[str, Callable[[str], str]] = {
    "kernel_arguments": kernel_arguments,
    "nginx_configuration": nginx_configuration,
}
_EVIDENCE = """
    load_host signer_hash h2load_summary tls_version cipher key_exchange protocol clients page_size
"""
_OWN_TOOL = "file packages public metrics/*/unit metrics/*/better metrics/*/label"


def outgoing_run(run: Run, *, with_patches: bool = False) -> Run:
    failures = [_filtered(each, reason=outgoing_message(run, each.reason)) for each in run.failures]
    setups = {
        name: _filtered(setup, provenance=outgoing_provenance(setup.provenance))
        for name, setup in run.setups.items()
    }
    variants = {name: _outgoing_variant(each, with_patches) for name, each in run.variants.items()}
    plan = outgoing_plan(run.plan)
    return _filtered(run, plan=plan, failures=failures, setups=setups, variants=variants)


def _outgoing_variant(variant: Variant, with_patches: bool) -> Variant:
    patches = [_filtered(p, text=p.text if with_patches else None) for p in variant.patches]
    return _filtered(variant, repository=None, patches=patches)


def outgoing_plan(plan: Plan) -> Plan:
    factors = [
        _filtered(factor, levels=[outgoing_level(plan, factor.name, n) for n in factor.levels])
        for factor in plan.factors
    ]
    baseline = plan.baseline
    return _filtered(
        plan,
        own_tool=plan.own_tool and _listed_keys(plan.own_tool, _OWN_TOOL),
        settings=_listed_keys(plan.settings, ""),
        factors=factors,
        fixed=outgoing_cell(plan, plan.fixed),
        cells=[outgoing_cell(plan, cell) for cell in plan.cells],
        baseline=_filtered(baseline, level=outgoing_level(plan, baseline.factor, baseline.level)),
    )


def outgoing_provenance(provenance: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    shown = _listed_keys(provenance, _PROVENANCE)
    for name, allowed_part in _PROVENANCE_PARTS.items():
        if isinstance(text := provenance.get(name), str):
            shown[name] = allowed_part(text)
    return shown


def outgoing_sample(run: Run, sample: Sample) -> Sample:
    """`run` is as it is stored. Its raw output leaves only through `host_text.raw_output`."""
    return _filtered(
        sample,
        factors=outgoing_cell(run.plan, sample.factors),
        reason=sample.reason and outgoing_message(run, sample.reason),
        flags=[outgoing_message(run, flag) for flag in sample.flags],
        evidence=_listed_keys(sample.evidence, _EVIDENCE),
        raw=sample.raw if run.plan.own_tool is None else None,
    )


def outgoing_message(run: Run, text: str) -> str:
    """An own tool that skips a cell writes the whole reason itself."""
    plan = run.plan
    hosts = (host.rpartition("/")[2] for host in run.hosts)
    names = frozenset([*hosts, plan.experiment, *plan.metrics])
    return own_words(text, names, quoted=plan.own_tool is not None)


def outgoing_inspection(found: Kind) -> Kind:
    return _filtered(found, frozenset(filter(None, [getattr(found, "host", None)])))


def outgoing_verdict(verdict: Verdict, names: Iterable[str] = ()) -> Verdict:
    """`names` may appear in its detail, as may its host's."""
    return _filtered(verdict, frozenset(filter(None, [verdict.host, *names])))


def _quotes_nothing(record: Record) -> bool:
    if isinstance(record, Verdict):
        passed = record.status != "failed" and record.stage in _PLAIN_STAGES
        return passed or record.stage in _PLAIN_FAILURES
    if isinstance(record, ClientResult):
        return record.kind == "simulated" or record.result == "passed"
    return isinstance(record, Check) and record.holds is True


def _filtered(record: Kind, names: frozenset[str] = frozenset(), /, **decided: object) -> Kind:
    """Applies the lists to each field that the caller has not `decided`."""
    whole, messages = _fields(type(record))

    def message(text: str) -> str:
        return text if _quotes_nothing(record) else own_words(text, names)

    changes = {
        name: _with_texts(value, message if name in messages else stand_in, names)
        for name, value in record
        if name not in whole and name not in decided
    }
    return record.model_copy(update=changes | decided)


@cache
def _fields(kind: type[Record]) -> tuple[set[str], set[str]]:
    """Returns the fields that leave whole, and the fields that are messages."""

    def listed(table: Mapping[type[Record], str]) -> set[str]:
        return {name for base in table if issubclass(kind, base) for name in table[base].split()}

    fields = kind.model_fields
    choices = {name for name in fields if _is_choice(fields[name].annotation)}
    return listed(_WHOLE) | choices, listed(_MESSAGES)


def _is_choice(annotation: object) -> bool:
    """A Literal, or a list or union of them and None."""
    if get_origin(annotation) is Literal or annotation is type(None):
        return True
    return bool(get_args(annotation)) and all(map(_is_choice, get_args(annotation)))


def _with_texts(value: object, change: Callable[[str], str], names: frozenset[str]) -> object:
    if isinstance(value, str):
        return value and change(value)
    if isinstance(value, Record):
        return _filtered(value, names)
    if isinstance(value, list | tuple):
        return type(value)(_with_texts(each, change, names) for each in value)
    if isinstance(value, dict):
        return {key: _with_texts(each, change, names) for key, each in value.items()}
    return value


def _listed_keys(content: Mapping[str, JsonValue], paths: str) -> dict[str, JsonValue]:
    return _under(content, [path.split("/") for path in paths.split()])


def _under(content: Mapping[str, JsonValue], paths: list[list[str]]) -> dict[str, JsonValue]:
    shown: dict[str, JsonValue] = {}
    for key, value in content.items():
        matching = ("*", key.partition(" on ")[0])  # as in "h2load on x200"
        inner = [path[1:] for path in paths if path[0] in matching]
        if [] in inner:
            shown[key] = value
        elif isinstance(value, dict):
            shown[key] = _under(value, inner)
        else:
            shown[key] = cast(JsonValue, _with_texts(value, stand_in, frozenset()))
    return shown
