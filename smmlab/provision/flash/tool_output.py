"""Reading what flashrom and flashprog print, which differs from version to version."""

import re

_BANNER = re.compile(r"^(flashrom|flashprog) (.+?) on ", re.MULTILINE)
_CHIP = re.compile(r'^(?:Found|Using) .* flash chip "(.+)" \((\d+) kB', re.MULTILINE)
_SEVERAL = re.compile(r"^Multiple flash chip definitions match.*", re.MULTILINE)
_CHIPSET_LOCK = re.compile(
    r"is (read-only|write-only|locked)\."
    r"|SMM protection is enabled"
    r"|BIOS Write Enable: disabled"
    r"|Setting BBAR to \w+ failed"
    r"|0x[89a-f][0-9a-f]{7} \(PBR\d\)"  # an ICH7's protected range, which only -V shows
)
_UNLOCK_FAILURE = re.compile(
    r"Block protection could not be disabled"
    r"|Unsetting lock bit\(s\) failed"
    r"|Could not write status register"
    r"|Hardware protection is active"
)
_BOILERPLATE = re.compile(r"free software|Using clock|^flashrom|^flashprog|^Probing for|^$")


def is_flashprog(output: str) -> bool:
    """By its banner, as `flash_tool` may be any path."""
    banner = _BANNER.search(output)
    return bool(banner and banner[1] == "flashprog")


def is_flashrom_1_5_0(output: str) -> bool:
    banner = _BANNER.search(output)
    return bool(banner and banner[1] == "flashrom" and re.search(r"(\b|v)1\.5\.0\b", banner[2]))


def chip_sizes(output: str) -> dict[str, int]:
    """In bytes, by name. An entry of no size stands for a chip that the tool does not know."""
    return {name: int(kilobytes) << 10 for name, kilobytes in _CHIP.findall(output)}


def chip_names(output: str) -> list[str]:
    """Every definition that matches the chip."""
    several = _SEVERAL.search(output)
    return re.findall(r'"([^"]+)"', several[0]) if several else list(chip_sizes(output))


def definition_for(wanted: str, definitions: list[str]) -> str | None:
    """The first definition that shares a part number with `wanted`.

    Several do only where another version had one definition for them all.
    """
    for definition in definitions:
        for part in _part_numbers(definition):
            if any(_is_same_part(part, other) for other in _part_numbers(wanted)):
                return definition
    return None


def _part_numbers(name: str) -> list[str]:
    """A slash separates alternatives, and what is in brackets is optional."""
    with_options = re.sub(r"[()]", "", name)
    without_options = re.sub(r"\(.*?\)", "", name)
    return f"{with_options}/{without_options}".upper().split("/")


def _is_same_part(first: str, second: str) -> bool:
    """A dot stands for any character."""
    if len(first) != len(second):
        return False
    return all(a == b or "." in (a, b) for a, b in zip(first, second, strict=True))


def chipset_locks(output: str) -> list[str]:
    return [line.strip() for line in output.splitlines() if _CHIPSET_LOCK.search(line)]


def protected_range(output: str) -> tuple[str, str] | None:
    """The range and the mode, if the tool can decode this chip's protection."""
    found = re.search(r"Protection range: (.*)\nProtection mode: (\w+)", output)
    return (found[1], found[2]) if found else None


def status_register(output: str) -> int | None:
    """With -V, both tools print it even for a chip whose protection they cannot decode."""
    found = re.search(r"Chip status register is 0x([0-9a-f]{2})", output)
    return int(found[1], 16) if found else None


def unlock_failure(output: str) -> str | None:
    found = _UNLOCK_FAILURE.search(output)
    return found[0] if found else None


def excerpt(output: str) -> str:
    lines = [line for line in output.splitlines() if not _BOILERPLATE.search(line)]
    kept = lines if len(lines) <= 14 else [*lines[:4], "...", *lines[-9:]]
    return "\n".join(f"  {line[:200]}" for line in kept)
