"""The inventory's `flash_` variables."""

from typing import Literal

from smmlab.core.inventory import Variables, by_kind, variable, vm_host_or


class FlashSettings(Variables):
    """Write a ROM or a stored backup to a host's chip, with a way back"""

    flash_programmer: str = variable(by_kind("flash_programmer"), "flashrom's -p.")
    flash_host: str = variable(
        vm_host_or("flash_programmer | smmlab.lab.usual_flash_host(inventory_hostname)"),
        "Where flashrom runs.",
    )
    flash_chip: str = variable(by_kind("flash_chip"), "flashrom's -c, if several chips match.")
    flash_tool: str = variable("flashrom", "flashrom, flashprog, or the path of either.")
    flash_rescue_programmer: str = variable("", "The clip, for a laptop flashed from inside.")
    flash_rescue_host: str = variable(
        vm_host_or("'localhost'"),
        "The machine that this clip is wired to.",
    )
    flash_wired: bool = variable(
        by_kind("is_vm"), "The clip stays on, and the power driver removes all power."
    )
    flash_unattended: bool = variable(False, "This laptop may be written without --yes.")
    flash_over_unknown: bool = variable(False, "Write even if what the chip holds is not firmware.")
    flash_graphics: Literal["", "intel", "ati"] = variable(
        "", "A T60's graphics, intel or ati, if it cannot be asked."
    )
    # For one command, not for an inventory.
    flash_yes: bool = variable(False, "Write to laptops without asking, as --yes does.")
    flash_clip_on: str = variable("", "The laptop that the clip is on, as with --clip-on.")
    flash_rom: str = variable("", "A ROM of your own, in place of the lab's build.")
    flash_backup: str = variable("", "The backup to restore.")
    flash_by_rescue: bool = variable(False, "Restore by the rescue programmer, as --rescue does.")
    flash_bring_up: bool = variable(False, "The host must end up running, as for `up`.")
