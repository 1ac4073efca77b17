"""What the manual shows must work. Commands that need a host run in the VMs' own tests."""

import contextlib
import re
import shlex
import shutil
import subprocess

import click
import pytest

from smmlab.ansible.read_inventory import read_inventory
from smmlab.ansible.variables import lab_variables
from smmlab.cli import smmlab
from smmlab.core.places import ASSETS, Lab
from smmlab.experiment.load import load_experiment
from smmlab.workflows.doctor import inventory
from smmlab.workflows.nightly.settings import load_settings
from tests.docs.pages import PAGES, blocks, tokens
from tests.labs import SMMLAB
from tests.report.made_up import audit, drifting
from tests.results.fake_runs import fill, new_run

COMMANDS = smmlab.list_commands(None)
NEED_NO_HOST = ("export", "report", "compare", "check", "doctor")


def shown_commands():
    lines = [line for block in blocks("sh") for line in block.text.splitlines()]
    lines += [command.help.partition("Example: ")[2].strip() for command in all_commands()]
    found = (re.fullmatch(r"(?:smmlab|\./lab) (?:-C \S+ )?(?!test)(.*)", line) for line in lines)
    return sorted({re.sub(r"\s+#.*", "", each[1]) for each in found if each})


def all_commands():
    return [smmlab.get_command(None, name) for name in COMMANDS]


def test_each_command_has_an_example_and_a_row_in_the_manual():
    table = (ASSETS / "docs/commands.md").read_text()
    for name, command in zip(COMMANDS, all_commands(), strict=True):
        assert f"Example: smmlab {name}" in command.help
        assert re.search(rf"^\| `{name}\b", table, re.M), name


@pytest.mark.parametrize("line", shown_commands())
def test_a_command_that_is_shown_parses(line, tmp_path):
    name, *words = shlex.split(line.partition(" > ")[0])
    with contextlib.chdir(tmp_path):
        for word in words:
            if re.fullmatch(r"[\w-]+\.(pem|rom|yml)", word):
                (tmp_path / word).touch()
        command = smmlab.get_command(None, name)
        if isinstance(command, click.Group) and words and words[0] in command.commands:
            command = command.commands[words.pop(0)]
        assert command.make_context(name, words).params


def test_the_commands_that_need_no_host_run(empty_lab):
    lab = empty_lab
    for name in ("20260102T030405Z-handshake", "20260109T030405Z-handshake"):
        folder = new_run(lab, ["penryn", "modern"], experiment="transitions")
        for host, cpu in (("penryn", "Penryn"), ("modern", "max")):
            fill(folder, lambda _, n: drifting({"mode": ""}, n), host, platform=f"q35/{cpu}/tcg")
        stated = folder.path / "run.json"
        stated.write_text(stated.read_text().replace(folder.path.name, name))
        folder.path.rename(lab.results / name)
    audit(lab, "20260102T033000Z-audit", "penryn")
    lines = [line for line in shown_commands() if line.split()[0] in NEED_NO_HOST]
    assert len(lines) >= 10
    for line in (line for line in lines if not re.search("--accept|--variants", line)):
        done = subprocess.run(
            f"{shlex.join(SMMLAB)} {line}", shell=True, cwd=lab.root, capture_output=True
        )
        assert done.returncode == 0, (line, done.stderr)
    (notebook,) = (block for block in blocks("python") if block.page == "exchange.md")
    exec(notebook.text.replace("~/lab", str(lab.root)), {})


INVENTORIES = [block.text for block in blocks("ini")]
INVENTORIES += [path.read_text() for path in sorted((ASSETS / "examples").glob("*.ini"))]


@pytest.mark.parametrize("text", INVENTORIES, ids=range(len(INVENTORIES)))
def test_an_inventory_that_is_shown_has_no_fault(text, tmp_path):
    lab = Lab(tmp_path)
    (tmp_path / "pebble").mkdir()
    (tmp_path / "pebble/cert.pem").touch()
    lab.inventory.write_text(text.replace("=ADDRESS", "=127.0.0.1"))
    assert [each.state for each in inventory.findings(lab, read_inventory(lab))] == ["ok"]


def test_the_experiments_and_settings_that_are_shown_load(tmp_path):
    lab, loaded = Lab(tmp_path), set()
    shutil.copy(ASSETS / "inventory.ini", lab.root)
    for block in blocks("yaml"):
        if block.page != "extending.md" and re.search(r"^tool:", block.text, re.M):
            (tmp_path / "shown.yml").write_text(block.text)
            assert load_experiment(str(tmp_path / "shown.yml"), lab).full_plans
        elif re.search(r"^experiments:", block.text, re.M):
            (tmp_path / "nightly.yml").write_text(block.text)
            lab.state.mkdir(exist_ok=True)
            for secret in re.findall(r"file: (\S+)}", block.text):
                (tmp_path / secret).write_text("http://127.0.0.1/")
            assert load_settings(lab)[0].experiments
        else:
            continue
        loaded.add(block.page)
    assert loaded == {"experiments.md", "tools.md", "nightly.md", "variants.md"}


def anchors(page):
    found = tokens(page)
    titles = (found[at + 1].content for at, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_each_link_leads_somewhere_and_the_readme_lists_each_page():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]*)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), (page.name, link)
            assert not anchor or anchor in anchors(target), (page.name, link)
    readme = PAGES[0].read_text()
    assert not [page for page in PAGES[1:] if f"]({page.relative_to(ASSETS)})" not in readme]


def test_each_variable_in_the_manual_exists():
    table = (ASSETS / "docs/inventory.md").read_text()
    rows = "".join(re.findall(r"^\| (`.*?) \|", table, re.M))
    assert {*re.findall(r"`(\w+)`", rows)} <= lab_variables().keys()
