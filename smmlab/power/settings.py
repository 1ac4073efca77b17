"""The inventory's `power_` variables. Their defaults are in the role."""

import shlex
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

Command = Annotated[
    list[str],
    BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value),
]
Seconds = Annotated[float, Field(gt=0, le=86400)]


class PowerSettings(BaseModel, coerce_numbers_to_str=True):
    power_driver: str
    power_exclusive: bool
    power_boot_timeout: Seconds
    power_shutdown_timeout: Seconds
    power_on_command: Command
    power_off_command: Command
    power_status_command: Command
    power_console_command: Command
    power_wol_mac: Annotated[str, Field(pattern=r"^$|^([0-9A-Fa-f]{2}[:-]){5}[0-9A-Fa-f]{2}$")]
    power_wol_address: str
    power_wol_port: Annotated[int, Field(ge=1, le=65535)]
