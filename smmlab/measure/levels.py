"""Reading the levels of factors as people type them."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

from smmlab.core.errors import unknown
from smmlab.core.modes import all_modes
from smmlab.core.units import read_size, size_label
from smmlab.results.records import DEFAULT_VARIANT, VARIANT_NAME, Level

MAX_SIZE = 256 << 20
NO_ARGUMENTS = "default"


@dataclass(frozen=True)
class Levels:
    """The levels that a factor may have. `read` raises ValueError, saying what to write."""

    summary: str
    read: Callable[[str], Level]
    examples: Collection[Level]
    note: Callable[[Level], str] | None = None


def one_of(
    kind: str, summary: str, names: Collection[str], aliases: Mapping[str, str] | None = None
) -> Levels:
    """Case, spaces, hyphens and underscores do not matter."""

    def bare(text: str) -> str:
        return re.sub(r"[\s_-]", "", text.lower())

    spellings = {name: name for name in names} | dict(aliases or {})
    meanings = {bare(spelling): name for spelling, name in spellings.items()}

    def read(text: str) -> str:
        if bare(text) not in meanings:
            # 1.1 resembles 1.2, but is no slip for it.
            listing = f"unknown {kind} {text[:60]!r}; choose from {', '.join(names)}"
            raise ValueError(listing if len(names) <= 3 else unknown(kind, text, names))
        return meanings[bare(text)]

    return Levels(summary, read, names)


def whole_number(summary: str, least: int, most: int) -> Levels:
    def read(text: str) -> int:
        if not (re.fullmatch(r" *[1-9][0-9]{0,8} *", text) and least <= int(text) <= most):
            raise ValueError(f"{text[:60]!r} is not a whole number from {least} to {most}")
        return int(text)

    return Levels(f"{summary}, from {least} to {most}", read, [least, most])


def on_or_off(summary: str) -> Levels:
    aliases = {"yes": "on", "true": "on", "no": "off", "false": "off"}
    return one_of("setting", summary, ["off", "on"], aliases)


def sizes_up_to(most: int) -> Levels:
    examples: list[Level] = [1024, "1KiB", "1MiB"]
    return Levels(f"bytes, from 1 to {size_label(most)}", partial(read_size, most=most), examples)


def _read_kernel_arguments(text: str) -> str:
    if text.strip().lower() in ("", NO_ARGUMENTS, "none", "null", "~"):
        return NO_ARGUMENTS
    # A kernel would boot with these, and pass over them.
    if idle := {NO_ARGUMENTS, "on", "off"} & {*text.lower().split()}:
        raise ValueError(
            f"{min(idle)} is no kernel argument; write words such as pti=off, "
            f"or {NO_ARGUMENTS} alone"
        )
    # They pass through GRUB's scripts. After `--` they would go to init.
    if not re.fullmatch(r"[A-Za-z0-9_ .,:=+/@!^-]{0,500}", text) or "--" in text.split():
        raise ValueError(
            f"cannot pass {text[:60]!r} to a kernel; write up to 500 characters of words such "
            f"as pti=off, without quotes of their own, or {NO_ARGUMENTS}"
        )
    return " ".join(text.split())


def read_variant_name(text: str) -> str:
    name = text.removeprefix("variants/").removesuffix("/")
    if not re.fullmatch(VARIANT_NAME, name):
        raise ValueError(
            f"{text[:60]!r} is no variant's name, which is at most 40 letters, digits, dots, "
            "hyphens and underscores"
        )
    return name


def _read_text(text: str) -> Level:
    if "\0" in text or len(text) > 1000:
        raise ValueError("a level must be text of at most 1,000 characters")
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,14}", text) else text


MODE = Levels(
    "where the server keeps its key",
    one_of("mode", "", all_modes()).read,
    all_modes(),
    lambda level: all_modes()[str(level)].summary,
)
SIZE = sizes_up_to(MAX_SIZE)
KERNEL_ARGUMENTS = Levels(
    "words to add to the kernel's command line, by a reboot",
    _read_kernel_arguments,
    [NO_ARGUMENTS, "mitigations=off", "pti=off"],
)
VARIANTS = Levels(
    "a folder under variants/, whose build is flashed and deployed",
    read_variant_name,
    [DEFAULT_VARIANT, "32-bit"],
)
TEXT = Levels("any text", _read_text, [])
