"""Typing mistakes in a host's variables that Ansible would accept without a word."""

import difflib
import re
from collections.abc import Iterator, Mapping

from smmlab.ansible.variables import lab_variables
from smmlab.core.inventory_numbers import inventory_files, typed_numbers
from smmlab.core.places import Lab

_KEYS = ("ansible_ssh_private_key", "ansible_private_key")
_LOGIN = ("ansible_host", "ansible_user", "ansible_port", *_KEYS, *(f"{k}_file" for k in _KEYS))
_CLOSE = 0.88


def misread_values(lab: Lab, host: str, variables: Mapping[str, object]) -> list[str]:
    """The variables are as written: no template is rendered, and no vault is opened."""
    found = [*_trailing_comments(lab, variables), *_misread_numbers(lab, variables)]
    return [f"{host} {typo}" for typo in found]


def is_secret(name: str) -> bool:
    return any(word in name for word in ("pass", "secret", "token"))


def misspelled_variables(variables: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Each name, with the lab's that it resembles. It may as well be the user's own."""
    known = sorted({*lab_variables(), *_LOGIN})
    for name in variables:
        if name in known:
            continue
        spelled = name.lower().replace("-", "_").replace("flavor", "flavour")
        close = difflib.get_close_matches(spelled, known, n=1, cutoff=_CLOSE)
        # Ansible has many more, such as ansible_ssh_host and ansible_hostname.
        if close and (close[0] not in _LOGIN or len(name) <= len(close[0]) + 1):
            yield name, close[0]


def _trailing_comments(lab: Lab, variables: Mapping[str, object]) -> Iterator[str]:
    for name in sorted(variables.keys() & {*lab_variables(), *_LOGIN}):
        value = variables[name]
        if name.endswith("_command") or not isinstance(value, str):
            continue
        if re.search(r"\s[#;]", value) and _is_unquoted_in_ini(lab, name, value):
            shown = "..." if is_secret(name) else value
            yield f"has {name}={shown}. Under [group:vars], a comment needs a line of its own"


def _is_unquoted_in_ini(lab: Lab, name: str, value: str) -> bool:
    line = re.compile(rf"^\s*{name}\s*=\s*{re.escape(value)}\s*$", re.MULTILINE)
    return any(line.search(path.read_text("utf-8", "replace")) for path in inventory_files(lab))


def _misread_numbers(lab: Lab, variables: Mapping[str, object]) -> Iterator[str]:
    for name, text, number, quoted in dict.fromkeys(typed_numbers(lab)):
        if name not in lab_variables() and not name.startswith("ansible_"):
            continue
        if variables.get(name) != number:
            continue  # it is another host's
        usual = lab_variables().get(name)
        if isinstance(usual, int | float) or name.endswith(("_port", "_timeout")):
            if re.fullmatch(r"0\d+", text) and int(text) != number:
                yield f"has {name}={text}, which YAML reads as octal. Remove the leading zero"
        else:
            shown = "..." if is_secret(name) else text
            advice = f"put it in quotes, as {quoted.format(shown)}"
            yield f"has {name}={shown}, which is read as a number: {advice}"
