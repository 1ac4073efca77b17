"""ansible-doc describes each plugin, and each of its arguments."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from plugins.filter.filters import FilterModule
from smmlab.ansible.module_files import module_files
from smmlab.core.places import ASSETS

# ansible-doc's types, and the folders whose files are their plugins.
FOLDERS = {"module": "action", "callback": "callback", "lookup": "lookup"}


def ansible_doc(*arguments):
    argv = [Path(sys.executable).with_name("ansible-doc"), "--json", *arguments]
    done = subprocess.run(argv, cwd=ASSETS, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def undescribed(options):
    for name, option in options.items():
        if not option["description"]:
            yield name
        yield from undescribed(option.get("suboptions", {}))


def test_the_modules_files_are_those_that_the_action_plugins_give():
    stored = {path: path.read_text() for path in ASSETS.glob("plugins/modules/*.py")}
    assert stored == dict(module_files()), "run `python -m smmlab.ansible.module_files`"


@pytest.mark.parametrize("kind", [*FOLDERS, "filter"])
def test_each_plugin_and_each_argument_is_described(kind):
    names = FilterModule().filters()
    if kind in FOLDERS:
        names = [path.stem for path in ASSETS.glob(f"plugins/{FOLDERS[kind]}/*.py")]
    found = ansible_doc("--type", kind, *(f"smmlab.lab.{name}" for name in names))
    assert {name.removeprefix("smmlab.lab.") for name in found} == set(names)
    for name, plugin in found.items():
        assert all(plugin["doc"][key] for key in ("short_description", "description")), name
        assert list(undescribed(plugin["doc"].get("options") or {})) == [], name


def test_a_steps_description_comes_from_its_signature_and_the_settings():
    options = ansible_doc("smmlab.lab.flash")["smmlab.lab.flash"]["doc"]["options"]
    assert (options["rom"]["required"], options["own"]["default"]) == (True, False)
    assert options["flash"]["suboptions"]["flash_graphics"]["choices"] == ["", "intel", "ati"]
    assert "power_wol_mac" in options["power"]["suboptions"]
