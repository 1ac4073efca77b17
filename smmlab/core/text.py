"""Spelling out the characters in other people's text that could drive a terminal or hide."""

import re

# With those that reorder text, and halves of surrogate pairs, which cannot be written as UTF-8.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NOT_PLAIN_ASCII = re.compile("[^ -~]")
_LONGEST_SHOWN = 2000


def escape_controls(text: str, keep: str = "") -> str:
    """For text that is stored. A name keeps its no-break spaces and joiners."""
    return _CONTROL.sub(lambda found: _escaped(found[0], keep), text)


def printable(text: str) -> str:
    """For text that is shown. Invisible characters are spelled out too, and a long text is cut."""
    shown = _NOT_PLAIN_ASCII.sub(lambda found: _escaped(found[0]), text)
    return shown if len(shown) <= _LONGEST_SHOWN else shown[: _LONGEST_SHOWN - 3] + "..."


def _escaped(character: str, keep: str = "") -> str:
    return character if character.isprintable() or character in keep else ascii(character)[1:-1]
