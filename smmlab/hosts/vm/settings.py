"""The inventory's `vm_` variables. Their defaults are in the role."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field


def _mebibytes(value: object) -> object:
    """Sizes as QEMU's users write them: 1024, 1024M, 1G or 1GiB."""
    size = re.fullmatch(r"(\d+) ?(?:([MG])i?B?)?", str(value), re.IGNORECASE)
    return int(size[1]) * (1024 if size[2] in ("G", "g") else 1) if size else value


Mebibytes = Annotated[int, BeforeValidator(_mebibytes), Field(ge=256)]


class VmSettings(BaseModel, coerce_numbers_to_str=True):
    vm_cpu: Annotated[str, Field(pattern=r"^[\w.,+=-]+$")]
    vm_cpus: Annotated[int, Field(ge=1, le=4)]
    vm_memory: Mebibytes
    vm_accel: Literal["auto", "kvm", "tcg"]
    vm_host: str
    vm_tpm: bool
