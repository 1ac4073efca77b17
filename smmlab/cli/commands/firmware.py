from pathlib import Path

import click

from smmlab.cli import completion
from smmlab.cli.options import host_options
from smmlab.cli.run_playbook import finish, play
from smmlab.core.boards import find_board
from smmlab.core.errors import UsageError
from smmlab.core.places import CONTROLLER, Lab
from smmlab.firmware.build_rom import BUILT_SOURCES, check_source, chip_size, locate_lbmk
from smmlab.firmware.flavours import check_flavour


@click.command()
@click.argument("boards", metavar="[BOARD]...", nargs=-1, shell_complete=completion.boards)
@click.option("--size", metavar="MIB", help="The flash chip's size. [default: the board's usual]")
@click.option("--source", type=click.Choice(BUILT_SOURCES), help="[default: coreboot]")
@click.option("--lbmk", metavar="WHERE", help="Libreboot's lbmk: a git URL, checkout or archive.")
@click.option("--flavour", metavar="NAME", default="", help="A special build: delay or unlocked.")
@click.option(
    "--word-bits",
    type=click.Choice(["32", "64"]),
    help="Of the signer. 64 has run on no laptop. [default: 64 for q35, else 32]",
)
@click.option("--no-lock", is_flag=True, help="Leave the flash writable, to flash from inside.")
@host_options
@click.pass_obj
def command(
    lab: Lab,
    boards: tuple[str, ...],
    size: str | None,
    source: str | None,
    lbmk: str | None,
    flavour: str,
    word_bits: str | None,
    no_lock: bool,
    limit: str | None,
    verbose: int,
) -> None:
    """Build and inspect ROMs for q35, x200 or t60. No host is touched.

    With no BOARD, build what the inventory's hosts would be given.

    Example: smmlab firmware x200 --size 16
    """
    if boards and limit:
        raise UsageError("--limit chooses among the inventory's hosts, so it takes no BOARD")
    if not boards and (size or source or lbmk):
        raise UsageError(
            "--size, --source and --lbmk need a BOARD. A host takes firmware_size, "
            "firmware_source and firmware_lbmk from the inventory"
        )
    if flavour and not boards:
        raise UsageError("--flavour needs a BOARD. A VM takes firmware_flavour from the inventory")
    if word_bits and not boards:
        raise UsageError("--word-bits needs a BOARD. A host takes firmware_word_bits instead")
    if no_lock and not boards:
        raise UsageError("--no-lock needs a BOARD. A host takes firmware_lock instead")
    # Every request is checked first, so that a mistake does not wait for a build.
    requests = [
        _request(name, size, source or "coreboot", lbmk, flavour)
        | {"firmware_word_bits": word_bits or "", "firmware_lock": False if no_lock else ""}
        for name in dict.fromkeys(boards)
    ]
    built: list[dict[str, str]] = []
    for variables in requests or [{}]:
        outcome = play(lab, "firmware", variables, limit=limit, verbose=verbose)
        finish(outcome)
        built += outcome.answers.get("firmware", [])
    lines = dict.fromkeys(f"{each['rom']} (build {each['build_id']})" for each in built)
    click.echo("\n" + ("\n".join(lines) or "Every host keeps its stock firmware."))


def _request(
    name: str, size: str | None, source: str, lbmk: str | None, flavour: str
) -> dict[str, object]:
    board = find_board(name)
    check_source(board, source)
    check_flavour(board, source, flavour)
    if lbmk and source != "libreboot":
        raise UsageError("--lbmk needs --source libreboot")
    return {
        "firmware_for": CONTROLLER,
        "flash_programmer": "",  # one that is set for all hosts must not choose the lock
        "firmware_board": name,
        "firmware_size": chip_size(board, size),
        "firmware_source": source,
        "firmware_flavour": flavour,
        "firmware_lbmk": locate_lbmk(lbmk, Path.cwd()) or "",
    }
