"""Changing values in YAML text. Every line that holds no change stays as it was typed."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from smmlab.core.errors import UsageError
from smmlab.core.yaml_document import Document, DocumentError

Edit = tuple[int, int, str]  # a span of the text, and what takes its place
# A change to an anchored value reaches its aliases, which the next pass gives their old values.
_PASSES = 4


class _Loader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        """An alias keeps its own place in the text, and not that of its anchor."""
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        alias = self.get_event()  # type: ignore[no-untyped-call]
        return yaml.ScalarNode("alias", "", alias.start_mark, alias.end_mark)


class _Dumper(yaml.SafeDumper):
    # A Document reads 1.2 and `off` as text, so they need no quotes.
    yaml_implicit_resolvers = {}  # noqa: RUF012

    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_data(self, data: Any) -> yaml.Node:
        node: yaml.Node = super().represent_data(data)
        if isinstance(node, yaml.ScalarNode):
            # A Document strips what has no quotes, and takes a comma for a slip.
            if not data or data != data.strip() or (", " in data and "\n" not in data):
                node.style = '"'
            elif "\n" in data:
                node.style = "|"
        elif isinstance(node, yaml.SequenceNode):
            node.flow_style = all(isinstance(item, yaml.ScalarNode) for item in node.value)
            for item in node.value:
                item.flow_style = True
        return node


def yaml_text(value: object, *, flow: bool = False) -> str:
    """For the lists, mappings and text that a Document holds."""
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": math.inf}
    text: str = yaml.dump(value, Dumper=_Dumper, default_flow_style=flow, **options)
    return text.removesuffix("...\n").removesuffix("\n")


def with_content(text: str, wanted: Mapping[str, object]) -> str:
    """`text` has plain newlines. The result is read back, so it never differs from `wanted`."""
    for attempt in range(_PASSES):
        try:
            content = Document(Path(), may_be_empty=True, content=text.encode()).content
        except DocumentError as error:
            if "undefined alias" in error.cause and attempt:
                break
            raise
        if content == wanted:
            return text
        text += "\n" * (not text.endswith("\n"))
        root: Any = yaml.compose(text, _Loader)
        if not content:
            edits = [(len(text), len(text), yaml_text(wanted) + "\n")]
        elif root.flow_style:
            edits = [_replaced(text, root, root, wanted, flow=False)]
        else:
            edits = list(_edits(text, root, content, wanted))
        for start, end, new in sorted(edits, key=lambda edit: edit[:2])[::-1]:
            text = text[:start] + new + text[end:]
    raise UsageError("other lines share that value through an anchor, so change it in the text")


def _edits(
    text: str, node: yaml.Node, content: Mapping[str, object], wanted: Mapping[str, object]
) -> Iterator[Edit]:
    """Of a mapping that has a line for each key. What it inherits through `<<` has none."""
    own = {key.value: (key, value) for key, value in node.value if key.value in content}
    for name, (key, value) in own.items():
        old, new = content[name], wanted.get(name)
        is_block = isinstance(value, yaml.MappingNode) and not value.flow_style
        if old == new:
            continue
        if is_block and isinstance(old, dict) and isinstance(new, dict) and new:
            yield from _edits(text, value, old, new)
        else:
            is_flow = isinstance(value, yaml.MappingNode) and not is_block
            yield _replaced(text, key, value, None if new is None else {name: new}, flow=is_flow)
    if added := {k: v for k, v in wanted.items() if k not in own and content.get(k) != v}:
        end, column = _end_of_line(text, node), node.value[0][0].start_mark.column
        yield end, end, _indented(yaml_text(added).split("\n"), column)


def _replaced(
    text: str, key: yaml.Node, value: yaml.Node, entry: Mapping[str, object] | None, *, flow: bool
) -> Edit:
    """Whole lines, from the key's to the value's last. Their comments and an anchor stay."""
    column = key.start_mark.column
    start, end = key.start_mark.index - column, _end_of_line(text, value)
    lines = yaml_text(entry).split("\n") if entry else []
    if entry and flow:
        lines = [yaml_text(entry, flow=True)[1:-1]]
    anchor = re.match(r"&\S+", text[value.start_mark.index : end])
    if lines and anchor and key is not value:
        lines[0] = re.sub(r":( |$)", lambda colon: f": {anchor[0]}{colon[1]}", lines[0], count=1)
    comments = list(re.finditer(r" *#.*", _without_scalars(text)[start:end]))
    if lines and comments and "\n" not in text[start : start + comments[0].start()]:
        lines[0] += comments.pop(0)[0]
    return start, end, _indented([*(each[0].lstrip() for each in comments), *lines], column)


def _without_scalars(text: str) -> str:
    """As long as the text, and with a # only where a comment has one."""
    characters = list(text)
    for token in yaml.scan(text, yaml.SafeLoader):
        if isinstance(token, yaml.ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            if token.style in ("|", ">"):  # its first line may end in a comment
                start = min(end, text.index("\n", start))
            characters[start:end] = text[start:end].replace("#", "_")
    return "".join(characters)


def _end_of_line(text: str, node: yaml.Node) -> int:
    """Just past the node's last line. The parser's own end includes the comments that follow."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        node = last[1] if isinstance(last, tuple) else last
    return text.index("\n", len(text[: node.end_mark.index].rstrip())) + 1


def _indented(lines: list[str], column: int) -> str:
    return "".join(f"{' ' * column}{line}\n" if line else "\n" for line in lines)
