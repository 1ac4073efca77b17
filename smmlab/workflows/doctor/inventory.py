"""Whether each host's variables make sense, all at once and before any playbook meets them."""

import difflib
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from jinja2 import Environment
from pydantic import BaseModel, TypeAdapter, ValidationError

from smmlab.ansible.kind_variables import ruled_out_variables
from smmlab.ansible.read_inventory import InventoryHost
from smmlab.ansible.variable_typos import is_secret, misread_values, misspelled_variables
from smmlab.ansible.variables import ROLE_SETTINGS, lab_variables
from smmlab.core.errors import LabError
from smmlab.core.host_kinds import GROUPS, kind_fields, kind_of
from smmlab.core.inventory import Names, is_template
from smmlab.core.places import CONTROLLER, Lab
from smmlab.experiment.load import load_experiment
from smmlab.firmware.build_rom import BUILT_SOURCES
from smmlab.firmware.settings import FirmwareSettings
from smmlab.hosts.host import check_host_name
from smmlab.hosts.kinds import host_kind
from smmlab.power.drivers import all_power_settings, find_driver
from smmlab.provision.acme.settings import AcmeSettings
from smmlab.provision.deploy.settings import ServerModes, select_modes
from smmlab.results.labels import counted
from smmlab.workflows.doctor.experiments import experiment_fault
from smmlab.workflows.doctor.finding import Finding

Model = TypeVar("Model", bound=BaseModel)

_HOST_VARIABLES = ("vm_host", "flash_host", "flash_rescue_host", "bench_load_host")
_QUOTED = re.compile(r"""\\.|"(\\.|[^"\\])*"|'[^']*'""")
_SHELL_OPERATORS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1", "2>/dev/null", ">/dev/null"}


def findings(lab: Lab, hosts: Sequence[InventoryHost]) -> Iterator[Finding]:
    fix = f"edit {lab.inventory}"
    found: list[str | Finding] = [*_group_faults(hosts)]
    ours = [host for host in hosts if kind_of(host.groups).is_lab_host]
    for host in ours:
        found += _host_faults(lab, host, {CONTROLLER, *(each.name for each in hosts)})
    found += _faults_between_hosts(ours)
    for fault in dict.fromkeys(found):
        yield fault if isinstance(fault, Finding) else Finding("inventory", "fault", fault, fix)
    yield from _notes(ours, fix)
    if not found:
        yield Finding("inventory", "ok", counted(len(ours), "host"))


def _notes(hosts: Sequence[InventoryHost], fix: str) -> Iterator[Finding]:
    misspelled = set()
    for host in hosts:
        for name, meant in misspelled_variables(host.variables):
            misspelled.add(name)
            detail = f"{host.name} has {name}, which smmlab does not read. Did you mean {meant}?"
            yield Finding("inventory", "note", detail, f"{fix}, unless it is your own")
    prefixes = tuple({name.partition("_")[0] + "_" for name in lab_variables()})
    own = {name for host in hosts for name in host.variables if name.startswith(prefixes)}
    if unread := sorted(own - lab_variables().keys() - misspelled):
        yield Finding("inventory", "note", f"smmlab does not read {', '.join(unread)}", fix)


def _group_faults(hosts: Sequence[InventoryHost]) -> Iterator[str]:
    for host in hosts:
        if host.kind_fault:
            yield host.kind_fault
        if host.groups & {*GROUPS}:
            continue
        for group in sorted(host.groups):
            if close := difflib.get_close_matches(group.lower(), GROUPS, n=1, cutoff=0.75):
                yield f"{host.name} is only in {group}. Did you mean {close[0]}?"
    if not any(host.groups & {*GROUPS} for host in hosts):
        yield f"no host is in any of the groups {', '.join(GROUPS)}"


def _faults_between_hosts(hosts: Sequence[InventoryHost]) -> Iterator[str]:
    vms = {host.name for host in hosts if kind_of(host.groups).is_vm}
    for host in hosts:
        if (machine := str(host.values.get("vm_host", ""))) in vms:
            yield f"{host.name} has vm_host={machine}, which is itself a VM"
    if len({str(host.values.get("bench_experiments")) for host in hosts}) > 1:
        yield "bench_experiments is for the whole lab, and belongs under [all:vars]"


def _host_faults(lab: Lab, host: InventoryHost, names: set[str]) -> Iterator[str | Finding]:
    if misread := misread_values(lab, host.name, host.variables):
        yield from misread
        return
    # What is still a template has its value only in a playbook.
    stated = {n: v for n, v in host.values.items() if not is_template(v) and v is not None}
    for name in ruled_out_variables(kind_of(host.groups)):
        stated.pop(name, None)
    for model in {**ROLE_SETTINGS, "power": all_power_settings()}.values():
        try:
            model.model_validate(stated)
        except ValidationError as error:
            for fault in (each for each in error.errors() if each["type"] != "missing"):
                name = str(fault["loc"][0])
                cause = fault["msg"].removeprefix("Value error, ")
                stated.pop(name, None)
                yield f"{_has(host, name)}: {cause}"
    for name in _HOST_VARIABLES:
        if str(stated.get(name, CONTROLLER)) not in names:
            yield f"{_has(host, name)}, which is not a host of the inventory"
    yield from _missing_values(host, stated)
    yield from _commands_that_need_a_shell(host, stated)
    modes = ServerModes.model_validate(stated).server_modes
    experiments = TypeAdapter(Names).validate_python(stated.get("bench_experiments", []))
    checks: list[Callable[[], object]] = [
        partial(check_host_name, host.name),
        partial(_check_firmware, host, stated),
        partial(_check_power, host, stated),
        partial(_check_acme, lab, host, stated),
        partial(select_modes, modes, has_enclave=True, has_tpm=True),
        *(partial(load_experiment, name, lab) for name in experiments),
    ]
    for check in checks:
        try:
            check()
        except LabError as error:
            said = str(error) if str(error).startswith(host.name) else f"{host.name}: {error}"
            yield experiment_fault(error) or said


def _has(host: InventoryHost, name: str) -> str:
    return f"{host.name} has {name}={'...' if is_secret(name) else host.variables.get(name, '')}"


def _missing_values(host: InventoryHost, stated: Mapping[str, object]) -> Iterator[str]:
    if stated.get("ansible_host") == "ADDRESS":
        yield f"{host.name} still has the example's ansible_host=ADDRESS"
    for name, value in host.variables.items():
        if value is None and lab_variables().get(name):
            yield f"{host.name} has {name} with no value. Give it one, or remove it"
    flashed = kind_of(host.groups).is_laptop and stated.get("firmware_source") in BUILT_SOURCES
    if flashed and not host.variables.get("flash_programmer"):
        yield f"{host.name} is to be flashed, and has no flash_programmer"


def _commands_that_need_a_shell(host: InventoryHost, stated: Mapping[str, object]) -> Iterator[str]:
    for name in all_power_settings().model_fields:
        command = stated.get(name)
        if not (name.endswith("_command") and isinstance(command, str)):
            continue
        words = _QUOTED.sub("x", command).split()
        if any(word.rpartition("/")[2] == "ssh" for word in words):
            continue  # it hands its words to a shell
        if operator := next((word for word in words if word in _SHELL_OPERATORS), None):
            yield (
                f"{host.name} has a bare {operator} in {name}, which runs with no shell. "
                f"Use: sh -c {shlex.quote(str(host.variables[name]))}"
            )


def _check_power(host: InventoryHost, stated: Mapping[str, object]) -> None:
    if not _has_unknown("power_", host, stated):
        settings = _with_defaults(all_power_settings(), host, stated)
        driver = find_driver(settings.power_driver)
        driver.check_kind(host.name, host_kind(host.groups))
        driver.check(host.name, settings)


def _check_acme(lab: Lab, host: InventoryHost, stated: Mapping[str, object]) -> None:
    if not _has_unknown("acme_", host, stated):
        _with_defaults(AcmeSettings, host, stated).check(lab, host.name)


def _check_firmware(host: InventoryHost, stated: Mapping[str, object]) -> None:
    if not _has_unknown("firmware_", host, stated):
        settings = _with_defaults(FirmwareSettings, host, stated)
        settings.check(host.name, host_kind(host.groups).check_board)


def _has_unknown(prefix: str, host: InventoryHost, stated: Mapping[str, object]) -> bool:
    return any(name.startswith(prefix) for name in host.variables.keys() - stated.keys())


def _with_defaults(model: type[Model], host: InventoryHost, stated: Mapping[str, object]) -> Model:
    """Renders the defaults that depend on the host's groups, as a playbook would."""
    jinja, values = Environment(), dict(stated)
    jinja.filters["smmlab.lab.kind"] = kind_fields
    for name, field in model.model_fields.items():
        if field.is_required():
            default = lab_variables()[name]
            if is_template(default):
                default = jinja.from_string(str(default)).render(group_names=host.groups)
            values.setdefault(name, default)
    return model.model_validate(values)
