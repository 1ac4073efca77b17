"""A command line as others may see it, in a lease or in the lab's lock."""

import re
from collections.abc import Sequence

# Ansible takes any unambiguous start of a long flag, and both programs take -vKe.
_FLAG = re.compile(r"(-[vCDKkbJ]*e=?|--e[a-z-]*(?<!--enrol)(?:=|$))(.*)", re.S)


def shown_command(program: str, arguments: Sequence[str]) -> list[str]:
    """The values of -e are left out, as they may be secrets. A file's name stays."""
    shown, is_value = [program], False
    for word in arguments:
        flag = None if is_value else _FLAG.fullmatch(word)
        if flag:
            shown.append(flag[1] + _hidden(flag[2]))
        else:
            shown.append(_hidden(word) if is_value else word)
        is_value = flag is not None and not flag[2]
    return shown


def _hidden(value: str) -> str:
    return "..." if value and not value.startswith("@") else value
