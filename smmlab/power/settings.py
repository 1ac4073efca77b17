"""The inventory's `power_` variables that hold for every driver. A driver declares its own."""

import shlex
from typing import Annotated

from pydantic import BeforeValidator, Field

from smmlab.core.inventory import Variables, by_kind, variable

Command = Annotated[
    list[str],
    BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value),
]
Seconds = Annotated[float, Field(gt=0, le=86400)]


class PowerSettings(Variables):
    """How a host is turned on and off, for the roles that depend on this one"""

    power_driver: str = variable(
        by_kind("power_driver"), "A shipped driver, or a file in the lab's power_drivers/."
    )
    power_exclusive: bool = variable(
        False, "No other controller uses this host, so its power may be cut when it shows no lease."
    )
    power_boot_timeout: Seconds = variable(180, "Seconds from power-on until SSH must answer.")
    power_shutdown_timeout: Seconds = variable(60, "Seconds before a shutdown is cut short.")
    power_console_command: Command = variable("", "Prints the serial console, for the boot's log.")
