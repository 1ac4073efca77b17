"""A section's blocks as text for the terminal, without its charts."""

from collections.abc import Iterable, Iterator

import rich.table
from rich import box
from rich.console import Group, RenderableType
from rich.text import Text

from smmlab.core.text import printable
from smmlab.report.blocks import About, Block, Bullets, Entry, Heading, Paragraph, Table


def blocks_text(blocks: Iterable[Block]) -> RenderableType:
    return Group(*_rendered(blocks))


def _rendered(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        if isinstance(block, About):
            yield from _rendered(block.blocks)
        elif isinstance(block, Heading):
            detail = f", {printable(block.detail)}\n" if block.detail else ""
            yield Text(f"\n{printable(block.text)}{detail}", style="bold")
        elif isinstance(block, Paragraph):
            yield Text(printable(block.text), style="red" if block.warning else "dim" * block.small)
        elif isinstance(block, Bullets):
            for each in block.entries:
                yield Text(f"  {printable(each.text)}", style="red" * block.warning)
        elif isinstance(block, Table):
            if block.caption:
                yield Text(printable(block.caption))
            yield _table(block)


def _table(block: Table) -> rich.table.Table:
    table = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for at, heading in enumerate(block.columns):
        is_number = any(row[at].value is not None for row in block.rows)
        table.add_column(_entry(heading), justify="right" if is_number else "left", overflow="fold")
    for row in block.rows:
        table.add_row(*map(_entry, row))
    return table


def _entry(entry: Entry) -> Text:
    notes = "".join(f"\n{printable(note)}" for note in entry.notes)
    style = "bold red" if entry.tone == "bad" else "dim" * entry.muted
    return Text.assemble((printable(entry.text), style), (notes, "dim"))
