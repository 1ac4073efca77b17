"""The files and the messages that the manual names must exist."""

import ast
import re

from smmlab.core.places import ASSETS
from tests.docs.pages import PAGES, extension_examples

SOURCE_PATH = re.compile(
    r"(?<![\w/.<-])(?:smmlab|playbooks|roles|plugins|enclave|firmware-builds|server|instruments"
    r"|experiments|examples|tests|benchmarks|requirements)/[\w./-]*"
)
# A placeholder in capitals, what a build makes, and what the reader is told to write.
NOT_IN_THE_SOURCES = re.compile(r"[A-Z]{4}|/out\b|/build/|/meltdown\.yml")


def test_each_path_into_the_sources_exists():
    added = set(extension_examples())
    named = {path.rstrip(".") for page in PAGES for path in SOURCE_PATH.findall(page.read_text())}
    paths = {path for path in named - added if not NOT_IN_THE_SOURCES.search(path)}
    assert len(paths) > 50
    assert not [path for path in paths if not (ASSETS / path).exists()]


def test_each_file_in_the_map_of_the_tree_exists():
    page = (ASSETS / "docs/architecture.md").read_text()
    folder, paths = None, []
    for first, last in re.findall(r"^\| (?:`(\S+)` )?\|[^|\n]*\| (`.*) \|$", page, re.M):
        folder = first or folder
        paths += [ASSETS / folder / name for name in re.findall(r"`(\S+)`", last)]
    assert len(paths) > 50
    assert not [path for path in paths if not path.exists()]


def test_the_map_of_the_tree_has_each_package():
    page = (ASSETS / "docs/architecture.md").read_text()
    packages = {path.parent.name for path in ASSETS.glob("smmlab/*/__init__.py")}
    assert {*re.findall(r"^\| `smmlab/(\w+)/` \|", page, re.M)} == packages


def test_each_message_under_troubleshooting_is_in_the_code():
    strings = "\n".join(
        node.value
        for path in [*ASSETS.glob("smmlab/**/*.py"), *ASSETS.glob("plugins/**/*.py")]
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    page = (ASSETS / "docs/troubleshooting.md").read_text().partition("## Damaged files")[0]
    messages = re.findall(r"^\| `(.*?)` \|", page, re.M)
    assert len(messages) > 30
    assert not [part for each in messages for part in each.split(" ... ") if part not in strings]
