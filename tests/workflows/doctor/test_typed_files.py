"""Files as people type and paste them, and the file that a fault is blamed on."""

import pytest

from smmlab.ansible.read_inventory import InventoryHost, read_inventory
from smmlab.core.errors import UsageError
from smmlab.core.inventory_file import require_lab
from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.power.drivers import wol
from smmlab.workflows.doctor import inventory
from smmlab.workflows.doctor.all_checks import run_checks
from smmlab.workflows.nightly.settings import load_settings

YAML = """\
t60:
  vars: {firmware_source: stock, power_driver: wol, power_wol_mac: 0A1B2C3D4E5F}
  hosts:
    sixties: {power_wol_mac: 10:20:30:40:50:59}
    octal: {power_wol_mac: 001122334455}
    version: {firmware_lbmk: 25.10}
    secret: {ansible_password: 0123}
    slow: {power_boot_timeout: 0100}
    filed:
    blank: {power_boot_timeout: }
    quoted: {power_wol_mac: "10:20:30:40:50:59", power_boot_timeout: 90.50, mine: 0644}
    decimal: {power_wol_mac: 102030405060}
"""
INI = """\
[t60]
exponent power_wol_mac="1020304050e6"
quoted power_wol_mac="'1020304050e6'" power_boot_timeout=90.50
[x200]
version
[x200:vars]
firmware_lbmk = 25.10
[all:vars]
firmware_source=stock
"""


def inventory_faults(folder, name, text):
    (folder / name).write_text(text)
    found = inventory.findings(Lab(folder), read_inventory(Lab(folder)))
    return dict(each.detail.split(" ", 1) for each in found if each.state == "fault")


def test_what_yaml_turned_into_another_number_is_named_as_it_was_typed(tmp_path):
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/filed.yml").write_text("ansible_host: 10.10\n")
    found = inventory_faults(tmp_path, "inventory.yml", YAML)
    assert {host: said.rpartition(": ")[2] for host, said in found.items()} == {
        "sixties": 'put it in quotes, as "10:20:30:40:50:59"',
        "octal": 'put it in quotes, as "001122334455"',
        "version": 'put it in quotes, as "25.10"',
        "secret": 'put it in quotes, as "..."',
        "filed": 'put it in quotes, as "10.10"',
        "slow": "has power_boot_timeout=0100, which YAML reads as octal. Remove the leading zero",
        "blank": "has power_boot_timeout with no value. Give it one, or remove it",
    }


def test_so_is_what_ini_did(tmp_path):
    found = inventory_faults(tmp_path, "inventory.ini", INI)
    assert {host: said.rpartition(" as ")[2] for host, said in found.items()} == {
        "exponent": "\"'1020304050e6'\"",
        "version": '"25.10"',
    }


def test_a_command_refuses_it_too(empty_lab):
    empty_lab.inventory.write_text("[vm]\nvm1 firmware_lbmk=25.10\n")
    assert "put it in quotes" in empty_lab.run("status", status=2).stderr


@pytest.mark.parametrize("typed", ["001F16AABBCC", "00-1F-16-AA-BB-CC", "001f.16aa.bbcc"])
def test_a_mac_address_may_have_any_usual_form(typed):
    given = {"power_driver": "wol", "power_wol_mac": typed}
    assert wol.Settings.model_validate(given).power_wol_mac == "00:1f:16:aa:bb:cc"


def test_a_wrong_mac_address_is_told_in_words(tmp_path):
    host = InventoryHost(
        "a", frozenset(["t60"]), {"firmware_source": "stock", "power_wol_mac": "00:1f"}
    )
    (found,) = inventory.findings(Lab(tmp_path), [host])
    assert found.detail.startswith("a has power_wol_mac=00:1f: a MAC address is 12 hex")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a:\n\tb: 1\n", "line 2.*it has a tab"),
        ("a: 1\nb:\xa0x\nc: 1\n", "line 2.*no-break"),
        ("```yaml\na: 1\n```\n", "line 1.*Markdown"),
    ],
)
@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("inventory.yml", require_lab),
        ("nightly.yml", load_settings),
        ("e.yml", lambda lab: load_experiment("e.yml", lab)),
    ],
)
def test_what_pasting_left_in_yaml_is_named(tmp_path, name, read, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=f"{name}, {cause}"):
        read(Lab(tmp_path))


def test_a_no_break_space_does_not_join_two_variables(tmp_path):
    (tmp_path / "inventory.ini").write_text("#\xa0mine\n[vm]\nvm1 vm_cpu=max\xa0vm_cpus=1\n")
    with pytest.raises(UsageError, match="line 3: it has a no-break"):
        require_lab(Lab(tmp_path))


@pytest.mark.parametrize(
    ("named", "blamed"), [("mine", ["mine.yml"]), ("mien", ["inventory.ini", "nightly.yml"])]
)
def test_a_fault_in_an_experiment_is_blamed_on_its_file(tmp_path, named, blamed):
    lab = Lab(tmp_path)
    lab.experiments.mkdir()
    (lab.experiments / "mine.yml").write_text("tool: h2lod\n")
    (tmp_path / "inventory.ini").write_text(f"[vm]\nvm1 bench_experiments={named}\n")
    (tmp_path / "nightly.yml").write_text(f"experiments: [{named}]\n")
    fixes = [each.fix for each in run_checks(lab) if each.state == "fault"]
    assert [fix.rpartition("/")[2] for fix in fixes] == blamed
