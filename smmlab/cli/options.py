"""The options that several commands take."""

from typing import TypedDict

import click

from smmlab.cli.ansible_flags import (
    Command,
    diff_flag,
    host_pattern,
    inventory_flags,
    login_flags,
    tag_flags,
)
from smmlab.core.units import read_microseconds, read_seconds


class PlaybookOptions(TypedDict, total=False):
    """The flags that a command hands on to `run_playbook` unchanged."""

    limit: str | None
    verbose: int
    wait: float
    check: bool


def duration(value: str | float) -> float:
    """An option's type: as in an experiment's file, or a bare number of seconds."""
    text = str(value)
    try:
        return read_seconds(f"{text}s" if text[-1:].isdigit() else text)
    except ValueError as error:
        raise click.BadParameter(f"{text!r}: {error}") from error


def latency(text: str) -> float:
    """An option's type, in seconds."""
    try:
        microseconds = read_microseconds(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error
    if not microseconds:
        raise click.BadParameter("it must be a microsecond or more")
    return microseconds / 1e6


def variant_name(text: str) -> str:
    """An argument's type."""
    from smmlab.measure.levels import read_variant_name  # too slow to load for --help

    try:
        return read_variant_name(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


def plan_options(command: Command) -> Command:
    modes = click.option(
        "--mode", "modes", metavar="MODE", multiple=True, help="Only this mode. It may be repeated."
    )
    return quick_option(repetitions_option(modes(command)))


def host_options(command: Command) -> Command:
    limit = click.option(
        "--limit", "-l", metavar="PATTERN", type=host_pattern, help="Only the hosts that match."
    )
    return limit(ansible_options(command))


def ansible_options(command: Command) -> Command:
    return _verbose_option(inventory_flags(login_flags(command)))


def playbook_options(command: Command) -> Command:
    return wait_option(tag_flags(diff_flag(host_options(command))))


def flash_options(command: Command) -> Command:
    return yes_option(_clip_on_option(check_option(playbook_options(command))))


_verbose_option = click.option("-v", "--verbose", count=True, help="Show Ansible's own output.")
quick_option = click.option("--quick", is_flag=True, help="Run the short form, as `up` does.")
repetitions_option = click.option(
    "--repetitions",
    metavar="N",
    type=click.IntRange(min=1),
    help="Take N samples of each cell, whatever the plan says.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
wait_option = click.option(
    "--wait",
    type=duration,
    default=0,
    help="Wait this long, such as 90s or 2h, for a lab or a host that is in use.",
)
yes_option = click.option(
    "--yes",
    is_flag=True,
    help="Write to laptops too, and take it that one under a clip has no battery or charger.",
)
_clip_on_option = click.option(
    "--clip-on",
    metavar="HOST",
    default="",
    help="Take it that the clip is on HOST, though the chip seems to be another laptop's.",
)
check_option = click.option("--check", is_flag=True, help="Only say what would change.")
