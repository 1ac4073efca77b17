"""Writes plugins/modules/, where ansible-doc looks for an action plugin's description.

It lists a file by its short_description. All the rest comes from plugins/doc_fragments/step.py.
"""

import ast
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from smmlab.core.files import write_atomically
from smmlab.core.places import ASSETS

_FILE = '''# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: {summary}
extends_documentation_fragment: smmlab.lab.step.{name}
"""
'''


def module_files() -> Iterator[tuple[Path, str]]:
    for action in ASSETS.glob("plugins/action/*.py"):
        first_line = str(ast.get_docstring(ast.parse(action.read_bytes()))).splitlines()[0]
        summary = textwrap.shorten(re.split(r"[.:](?: |$)", first_line)[0], 80, placeholder="...")
        path = ASSETS / "plugins/modules" / action.name
        yield path, _FILE.format(summary=summary, name=action.stem)


if __name__ == "__main__":
    for path in ASSETS.glob("plugins/modules/*.py"):
        path.unlink()
    for path, text in module_files():
        write_atomically(path, text)
