"""What differs between the circumstances of two measurements."""

import difflib
import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from smmlab.results.outgoing import outgoing_provenance
from smmlab.results.records import NO_TOOL, Run, Setup

ABSENT = "(absent)"
NOT_RECORDED = "(not recorded)"
# What people most often forget when they credit a CPU, so these come first and are never left out.
KEY_FACTS = ("firmware", "kernel", "microcode", "mitigations", "openssl", "accelerator")
_OF_THE_MANIFEST = ("source", "flavour", "word_bits", "enclave_hash")
_LONGEST = 120


class Change(NamedTuple):
    what: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.what}: {self.old[:_LONGEST]} -> {self.new[:_LONGEST]}"


def flattened(facts: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in facts.items():
        if isinstance(value, Mapping) and value:
            yield from flattened(value, f"{prefix}{name} / ")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + name, text


def circumstances(run: Run, setup: Setup) -> dict[str, str]:
    """Named alike for every host, so that two can be set side by side, and fit to be shown."""
    shown = setup.model_copy(update={"provenance": outgoing_provenance(setup.provenance)})
    return stored_circumstances(run, shown)


def stored_circumstances(run: Run, setup: Setup) -> dict[str, str]:
    facts: dict[str, object] = {"platform": setup.platform}
    facts |= {name: setup.provenance.get(name, NOT_RECORDED) for name in KEY_FACTS}
    for name, value in setup.provenance.items():
        if name == "firmware_manifest":
            # The firmware's own name already changes with any other part of it.
            manifest = value if isinstance(value, dict) else {}
            facts |= {
                f"firmware / {key}": manifest[key] for key in _OF_THE_MANIFEST if manifest.get(key)
            }
        else:
            facts[name.partition(" on ")[0]] = value
    if setup.provenance and run.plan.tool != NO_TOOL:
        facts["load from"] = "the host itself" if setup.load_host == setup.host else setup.load_host
        facts["smmlab"] = run.smmlab
    return dict(flattened(facts))


def method(run: Run) -> dict[str, str]:
    plan = run.plan
    own_tool = {name: value for name, value in (plan.own_tool or {}).items() if name != "public"}
    facts = {
        "tool": own_tool or plan.tool,
        "fixed": plan.fixed,
        "settings": plan.settings,
        "variant": variant_recipes(run),
    }
    return dict(flattened({name: value for name, value in facts.items() if value}))


def variant_recipes(run: Run) -> dict[str, object]:
    return {
        name: variant.model_dump(exclude={"patches", "repository"}, exclude_defaults=True)
        | {patch.name: patch.sha256 for patch in variant.patches}
        for name, variant in run.variants.items()
    }


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    """A key fact that either side did not record counts, as it cannot be called the same."""
    unknown = {name for side in (before, after) for name in side if side[name] == NOT_RECORDED}
    found = []
    for name in {**before, **after}:
        if name.partition(" / ")[0] in unknown - {name}:
            continue
        old, new = (_stated(side, name) for side in (before, after))
        if "\n" in old + new:
            edits = list(difflib.ndiff(old.splitlines(), new.splitlines()))
            old, new = (" ".join(e[2:].strip() for e in edits if e[0] == mark) for mark in "-+")
        if old != new or name in unknown:
            found.append(Change(name, old or ABSENT, new or ABSENT))
    return found


def known_changes(before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    return [change for change in changes(before, after) if change.old != change.new]


def changes_between(earlier: Run, later: Run) -> list[str]:
    """A line for each, by the setups in which the hosts began."""
    lines = []
    for host in dict.fromkeys([*earlier.hosts, *later.hosts]):
        then, now = _at_the_start(earlier, host), _at_the_start(later, host)
        if then and now:
            lines += [f"{host}: {change}" for change in known_changes(then, now)]
        elif then or now:
            lines.append(f"{host} was measured only {'then' if then else 'now'}")
    return lines


def _at_the_start(run: Run, host: str) -> dict[str, str]:
    setups = (setup for setup in run.setups.values() if setup.host == host)
    return next((circumstances(run, setup) for setup in setups), {})


def _stated(facts: Mapping[str, str], name: str) -> str:
    if name in facts:
        return facts[name]
    has_parts = any(each.startswith(f"{name} / ") for each in facts)
    return "(recorded)" if has_parts else ABSENT
