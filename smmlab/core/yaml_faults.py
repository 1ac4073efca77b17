"""Faults that editors and pasting leave in YAML, for which its parser blames something else."""

import re

import yaml

ODD_SPACE = re.compile("[\xa0\u2000-\u200b\u202f\u3000]")
ODD_SPACE_CAUSE = "it has a no-break or invisible space, as pasted text does. Type a plain one"


def pasted_fault(error: yaml.MarkedYAMLError) -> tuple[int, str] | None:
    """Returns the fault's line and cause. The cause quotes nothing from the file."""
    mark = error.problem_mark
    if mark is None:
        return None
    if "'\\t'" in str(error.problem):
        return mark.line + 1, "it has a tab, where YAML takes only spaces"
    lines = (mark.buffer or "").splitlines()[: mark.line + 1]
    for number, line in reversed(list(enumerate(lines, 1))):
        if line.lstrip("\N{BYTE ORDER MARK}").startswith("```"):
            return number, "it has Markdown's ``` around it. Delete those lines"
        if ODD_SPACE.search(re.sub(r"#.*|(: +\S).*", r"\1", line)):
            return number, ODD_SPACE_CAUSE
    return None
