"""Every role says what it does and what it takes, to a reader and to ansible-doc."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from smmlab.ansible.role_files import role_files
from smmlab.core.inventory import shipped_roles
from smmlab.core.places import ASSETS
from tests.ansible.users_ansible import plain
from tests.sources import copy_of_the_project

ROLES = [folder.name for folder in shipped_roles()]


def test_the_roles_defaults_specs_and_tables_are_those_that_the_settings_declare():
    stale = [path for path, text in role_files() if path.read_text() != text]
    assert stale == [], "run `python -m smmlab.ansible.role_files`"


@pytest.fixture(scope="module")
def documented():
    names = [f"smmlab.lab.{role}" for role in ROLES]
    said = plain(ASSETS, "ansible-doc", "--json", "-t", "role", *names, PYTHONWARNINGS="ignore")
    return json.loads(said)


@pytest.mark.parametrize("role", ROLES)
def test_a_role_has_a_readme_commented_defaults_and_specs(role, documented):
    folder = ASSETS / "roles" / role
    specs = documented[f"smmlab.lab.{role}"]["entry_points"].values()
    assert specs
    assert all(spec["short_description"] for spec in specs)
    options = {name: each for spec in specs for name, each in spec.get("options", {}).items()}
    assert all(each["description"] for each in options.values())

    defaults = (folder / "defaults/main.yml").read_text()
    commented = re.findall(r"^# .+\n(\w+):", defaults, re.M)
    assert commented == list(yaml.safe_load(defaults) or {})
    assert set(commented) <= options.keys()

    readme = (folder / "README.md").read_text()
    assert len(readme.partition("## Variables")[0].split()) > 15
    assert [name for name in options if f"`{name}`" not in readme] == []
    links = re.findall(r"\]\(([^)#]+)", readme)
    assert [link for link in links if not (folder / link).exists()] == []


def test_a_labs_own_role_in_a_checkout_adds_no_variable_and_no_words_that_may_leave(tmp_path):
    defaults = copy_of_the_project(tmp_path) / "roles/mine/defaults/main.yml"
    defaults.parent.mkdir(parents=True)
    defaults.write_text("login_name: correct horse battery\n")
    ask = (
        "from smmlab.core.inventory import role_defaults;"
        "from smmlab.results.outgoing.messages import own_words;"
        "print('login_name' in role_defaults(), own_words('correct horse battery'))"
    )
    said = subprocess.check_output([sys.executable, "-c", ask], cwd=tmp_path, text=True)
    assert said == "False (withheld)\n"
