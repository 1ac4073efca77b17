"""The Strict-Transport-Security header, read by RFC 6797 section 6.1 and as SSL Labs reads it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from smmlab.results.scans import HstsStatus
from smmlab.security.scan.front_page import final_headers
from smmlab.security.scan.target import Target

_LONGEST_SECONDS = 2**31  # a server may send any number of digits
_SPACE = r"[ \t\r\n]*+"  # a header may be folded over lines
_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]++"
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_DIRECTIVE = re.compile(
    rf"{_SPACE}(?:(?P<name>{_TOKEN}){_SPACE}(?:={_SPACE}(?P<value>{_TOKEN}|{_QUOTED}){_SPACE})?)?;"
)


class Hsts(NamedTuple):
    status: HstsStatus | None  # None if the server did not answer in HTTP
    seconds: int | None = 0
    error: str | None = None  # in our words, with none of the server's


def fetch_hsts(target: Target) -> Hsts:
    headers = final_headers(target)
    if headers is None:
        return Hsts(None, None)
    return read_hsts(headers.get_all("Strict-Transport-Security", []))


def read_hsts(headers: Sequence[str]) -> Hsts:
    """`headers` are the values of that header in one response."""
    if not headers:
        return Hsts("absent")
    # A browser would take the first, but SSL Labs calls the policy invalid.
    if len(headers) > 1:
        return Hsts("invalid", error="it is sent more than once")
    try:
        seconds = _max_age(_directives(headers[0]))
    except ValueError as error:
        return Hsts("invalid", error=str(error))
    return Hsts("present" if seconds else "disabled", seconds)


def _directives(header: str) -> dict[str, str | None]:
    directives: dict[str, str | None] = {}
    position = 0
    text = header + ";"
    while position < len(text):
        match = _DIRECTIVE.match(text, position)
        if match is None:
            raise ValueError("it is not a list of directives with semicolons between them")
        position = match.end()
        if match["name"] is None:
            continue
        name, value = match["name"].lower(), match["value"]
        if name in directives:
            raise ValueError("a directive is repeated")
        if value and value.startswith('"'):
            value = re.sub(r"\\(.)", r"\1", value[1:-1])
        directives[name] = value
    return directives


def _max_age(directives: dict[str, str | None]) -> int:
    if directives.get("includesubdomains") is not None:
        raise ValueError("includeSubDomains has a value")
    if "max-age" not in directives:
        raise ValueError("it has no max-age")
    age = directives["max-age"] or ""
    if not re.fullmatch("[0-9]+", age):
        raise ValueError("max-age is not a whole number of seconds")
    return int(min(float(age), _LONGEST_SECONDS))
