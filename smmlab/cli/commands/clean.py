from collections.abc import Sequence

import click

from smmlab.core.places import cache_dir
from smmlab.firmware.cache_clean import Unused, clean_cache


@click.command()
@click.option(
    "--keep-days",
    metavar="N",
    type=click.IntRange(min=0),
    default=7,
    show_default=True,
    help="Keep a build until its labs have used only newer ones for this long.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be freed.")
def command(keep_days: int, dry_run: bool) -> None:
    """Free the cache entries that none of your labs uses. It touches no lab directory.

    Example: smmlab clean --dry-run
    """
    found = []
    for entry in clean_cache(keep_days, dry_run=dry_run):
        found.append(entry)
        if entry.outcome == "freed":
            click.echo(f"{_size([entry]):>12}  {entry.name}")
    freed = [entry for entry in found if entry.outcome == "freed"]
    click.echo(f"{'Would free' if dry_run else 'Freed'} {_size(freed)} in {cache_dir()}.")
    if recent := [entry for entry in found if entry.outcome == "recent"]:
        click.echo(f"Builds that were replaced lately keep {_size(recent)}.", nl=False)
        click.echo(" To free those too: smmlab clean --keep-days 0")
    if busy := [entry.name for entry in found if entry.outcome == "busy"]:
        click.echo(f"A running command is using {', '.join(busy)}.")


def _size(entries: Sequence[Unused]) -> str:
    return f"{sum(entry.size for entry in entries) / 2**20:,.1f} MiB"
