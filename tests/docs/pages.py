"""The manual's code blocks."""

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
