"""A power driver is one file, with its variables."""

import sys

import pytest

from smmlab.ansible.read_inventory import InventoryHost
from smmlab.core.errors import UsageError
from smmlab.core.extensions import use_lab
from smmlab.core.places import Lab
from smmlab.hosts.kinds import Vm
from smmlab.power import drivers
from smmlab.power.drivers import all_power_settings, qemu
from smmlab.workflows.doctor.inventory import findings
from tests.docs.pages import blocks
from tests.sources import copy_of_the_project

(EXAMPLE,) = (block.text for block in blocks("python") if "class Driver(" in block.text)
WITHOUT_SETTINGS = """
from smmlab.power.drivers import qemu

class Driver(qemu.Driver):
    def turn_on(self) -> None:
        self.host.say("throwing the switch")
        super().turn_on()
"""


@pytest.fixture
def add_driver(tmp_path, monkeypatch):
    monkeypatch.setattr(drivers, "__path__", [*drivers.__path__, str(tmp_path)])
    with use_lab(Lab(tmp_path)):
        yield (tmp_path / "noted.py").write_text
    sys.modules.pop("smmlab.power.drivers.noted", None)


def doctor(folder, **variables):
    host = InventoryHost("vm1", frozenset(["vm"]), {"power_driver": "noted", **variables})
    return [f"{each.state}: {each.detail}" for each in findings(Lab(folder), [host])]


@pytest.mark.parametrize(
    ("text", "variables", "expected"),
    [
        (EXAMPLE, {}, "throwing the switch"),
        (EXAMPLE, {"power_noted_text": "on"}, "on"),
        (WITHOUT_SETTINGS, {}, "throwing the switch"),
    ],
    ids=["default", "stated", "no variables"],
)
def test_a_driver_gets_its_variable(add_driver, tmp_path, monkeypatch, text, variables, expected):
    add_driver(text)
    assert doctor(tmp_path, **variables) == ["ok: 1 host"]
    said = []
    monkeypatch.setattr(qemu.Driver, "turn_on", lambda _: said.append("started"))
    host = Vm(Lab(tmp_path), "vm1", "vm1", None, said.append, None)
    drivers.find_driver("noted")(
        host, all_power_settings()(power_driver="noted", **variables)
    ).turn_on()
    assert said == [expected, "started"]


def test_doctor_names_a_bad_value_and_a_misspelling(add_driver, tmp_path):
    add_driver(EXAMPLE)
    assert doctor(tmp_path, power_noted_text=["a"]) == [
        "fault: vm1 has power_noted_text=['a']: Input should be a valid string"
    ]
    assert doctor(tmp_path, power_noted_txt="a") == [
        "note: vm1 has power_noted_txt, which smmlab does not read. Did you mean power_noted_text?",
        "ok: 1 host",
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("power_noted_text", "power_wol_mac", "wol and .*noted both declare power_wol_mac"),
        (' = "throwing the switch"', "", "noted must give power_noted_text a default"),
    ],
)
def test_a_variable_that_would_affect_other_drivers_is_refused(add_driver, old, new, cause):
    add_driver(EXAMPLE.replace(old, new))
    with pytest.raises(UsageError, match=cause):
        all_power_settings()


def test_a_driver_that_lacks_its_library_stops_no_other(add_driver, tmp_path):
    add_driver(f"import no_such_library\n{EXAMPLE}")
    assert doctor(tmp_path, power_driver="qemu") == ["ok: 1 host"]


def test_a_playbook_reads_the_variable(empty_lab, tmp_path, monkeypatch):
    copy = copy_of_the_project(tmp_path / "sources")
    (copy / "smmlab/power/drivers/noted.py").write_text(EXAMPLE)
    monkeypatch.setenv("PYTHONPATH", str(copy))
    empty_lab.inventory.write_text(
        "[vm]\nvm1 power_driver=noted power_noted_text=[1]\nvm2 power_driver=noted\n"
    )
    done = empty_lab.run("status", status=2)
    assert "power_noted_text is [1]" in done.stderr
    assert "vm2 (emulated): off" in done.stdout
