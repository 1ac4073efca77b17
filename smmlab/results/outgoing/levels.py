"""Which levels of a plan's factors may leave the lab."""

import re

from smmlab.core.modes import all_modes
from smmlab.results.outgoing.host_text import kernel_arguments
from smmlab.results.outgoing.withheld import stand_in
from smmlab.results.records import NO_TOOL, VARIANT, VARIANT_NAME, Cell, Level, Plan

# Short words and numbers, as in `aes-128-gcm` or `-O2 -flto`: no address, path or long token.
_LABEL = re.compile(r"(?=.{0,40}$)(?>(?:[^\W\d_]{1,16}|[^\W_]{1,10})?(?:[ _.,+%()-]|$))*")
_CREDENTIAL = re.compile(r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|key)$")
_LARGEST_COUNT = 999


def outgoing_cell(plan: Plan, cell: Cell) -> dict[str, Level]:
    return {name: outgoing_level(plan, name, level) for name, level in cell.items()}


def outgoing_level(plan: Plan, factor: str, level: Level) -> Level:
    if plan.tool == NO_TOOL:
        return level  # it was given as a label, in a table or an option
    if factor == "kernel_arguments":
        return kernel_arguments(str(level))
    if factor == VARIANT and re.fullmatch(VARIANT_NAME, str(level)):
        return level
    # smmlab's own tools take only numbers and the choices that they list.
    if plan.own_tool is None or _is_public(plan, factor, level):
        return level
    return stand_in(level)


def _is_public(plan: Plan, factor: str, level: Level) -> bool:
    """A level that is compared labels a result. One that is held fixed only feeds the command."""
    declared = (plan.own_tool or {}).get("public")
    if isinstance(declared, list) and factor in declared:
        return True
    if factor == "size" or (factor == "mode" and level in all_modes()):
        return True
    if isinstance(level, int) and level <= _LARGEST_COUNT:
        return True
    varies = any(each.name == factor and len(each.levels) > 1 for each in plan.factors)
    if not (varies or factor == plan.baseline.factor) or _CREDENTIAL.search(factor):
        return False
    return bool(_LABEL.fullmatch(str(level)))
