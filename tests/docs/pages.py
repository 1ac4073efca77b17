"""The manual's code blocks."""

import re
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt

from smmlab.core.places import ASSETS

PAGES = [ASSETS / "README.md", ASSETS / "CONTRIBUTING.md", *sorted((ASSETS / "docs").glob("*.md"))]


class Block(NamedTuple):
    page: str
    language: str
    text: str
    lead: str  # the paragraph before it


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(*languages):
    found = []
    for page in PAGES:
        lead = ""
        for token in tokens(page):
            if token.type == "inline":
                lead = token.content
            elif token.type == "fence" and token.info in languages:
                found.append(Block(page.name, token.info, token.content, lead))
    return found


@cache
def extension_examples():
    """The files that docs/extending.md tells the reader to write, by their paths."""
    shown = [each for each in blocks("yaml", "text", "c", "python") if each.page == "extending.md"]
    return {re.match(r"`([^`]+)`", each.lead)[1]: each.text for each in shown}


def write_examples(folder, *prefixes):
    for name, text in extension_examples().items():
        if name.startswith(prefixes):
            assert not (folder / name).exists()
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
