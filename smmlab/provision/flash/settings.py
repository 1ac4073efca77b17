"""The inventory's `flash_` variables. Their defaults are in the role."""

from typing import Literal

from pydantic import BaseModel


class FlashSettings(BaseModel, coerce_numbers_to_str=True):
    flash_programmer: str
    flash_host: str
    flash_chip: str
    flash_tool: str
    flash_rescue_programmer: str
    flash_rescue_host: str
    flash_wired: bool
    flash_unattended: bool
    flash_over_unknown: bool
    flash_graphics: Literal["", "intel", "ati"]
    flash_yes: bool
    flash_clip_on: str
