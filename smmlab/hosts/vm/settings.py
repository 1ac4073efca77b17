"""The inventory's `vm_` variables."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from smmlab.core.inventory import Variables, variable
from smmlab.core.monitor_settings import MonitorMode


def _mebibytes(value: object) -> object:
    """Sizes as QEMU's users write them: 1024, 1024M, 1G or 1GiB."""
    size = re.fullmatch(r"(\d+) ?(?:([MG])i?B?)?", str(value), re.IGNORECASE)
    return int(size[1]) * (1024 if size[2] in ("G", "g") else 1) if size else value


Mebibytes = Annotated[int, BeforeValidator(_mebibytes), Field(ge=256)]


class VmSettings(Variables):
    """Make a VM's flash chip, disk and definition"""

    vm_cpu: Annotated[str, Field(pattern=r"^[\w.,+=-]+$")] = variable("core2duo", "QEMU's model.")
    vm_cpus: Annotated[int, Field(ge=1, le=4)] = variable(2, "How many CPUs the guest has.")
    vm_memory: Mebibytes = variable(1024, "The guest's RAM, in MiB or with a unit, such as 2G.")
    vm_accel: Literal["auto", "kvm", "tcg"] = variable(
        "auto", "What the VM has (at first KVM, if a trial boot passes), KVM, or emulation."
    )
    vm_host: str = variable("localhost", "What runs QEMU: localhost, or a host of the inventory.")
    vm_tpm: bool = variable(True, "Whether the guest has a TPM 2.0, emulated by swtpm.")
    integrity_monitor: MonitorMode = "off"  # MonitorSettings declares it
