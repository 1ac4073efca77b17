"""The arguments that several action plugins take, and how a bad one is explained."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import PlainValidator, ValidationError

from smmlab.ansible.variable_typos import is_secret
from smmlab.core.monitor_settings import MonitorSettings
from smmlab.firmware.settings import FirmwareSettings
from smmlab.hosts.vm.settings import VmSettings
from smmlab.power.drivers import all_power_settings
from smmlab.power.settings import PowerSettings
from smmlab.provision.acme.settings import AcmeSettings
from smmlab.provision.deploy.settings import ServerSettings
from smmlab.provision.flash.settings import FlashSettings


def _variables_of(role: str) -> str:
    return f"The host's {role} variables. The lookup smmlab.lab.settings gives them."


Acme = Annotated[AcmeSettings, _variables_of("acme")]
Firmware = Annotated[FirmwareSettings, _variables_of("firmware")]
Flash = Annotated[FlashSettings, _variables_of("flash")]
Monitor = Annotated[MonitorSettings, _variables_of("integrity")]
Server = Annotated[ServerSettings, _variables_of("server")]
Vm = Annotated[VmSettings, _variables_of("vm")]
Power = Annotated[
    PowerSettings,
    PlainValidator(lambda values: all_power_settings().model_validate(values)),
    _variables_of("power"),
]
Machine = Annotated[str, "A host of the inventory, or localhost for the controller."]
Packages = Annotated[list[str], "The packages, by Debian's names."]
Plans = Annotated[str, "The file from M(smmlab.lab.plan_runs)."]
RunFolder = Annotated[str, "The folder in results/, from M(smmlab.lab.start_inspection)."]


def explain_refusal(error: ValidationError, arguments: Mapping[str, object]) -> str:
    """A value in a mapping is called by its key alone, which is the inventory's variable."""
    faults = []
    for fault in error.errors():
        path = [str(part) for part in fault["loc"]]
        if len(path) > 1 and isinstance(arguments.get(path[0]), Mapping):
            del path[0]
        name, value = "_".join(path), repr(fault["input"])
        if fault["type"].startswith("missing"):
            value = "missing"
        elif is_secret(name) or "_command" in name:  # a command may have a vault's password in it
            value = "not valid"
        faults.append(f"{name} is {value}: {fault['msg']}")
    return "; ".join(dict.fromkeys(faults))
