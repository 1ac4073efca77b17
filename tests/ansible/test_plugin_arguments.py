"""A step's inputs are its task's arguments, and a bad one is named as the inventory names it."""

import pytest
from pydantic import TypeAdapter, ValidationError

from smmlab.ansible.arguments import Power, explain_refusal
from tests.ansible.playbooks import play
from tests.provision.flash import roms
from tests.provision.flash.rig import Laptop, list_in_inventory

OWN_PLAYBOOK = """
- hosts: vm
  gather_facts: false
  vars: {power: "{{ lookup('smmlab.lab.settings', 'power') }}"}
  tasks:
    - debug: {msg: "{{ power.power_driver }} in {{ power.power_boot_timeout }} s"}
    - smmlab.lab.power: {state: stopped, power: "{{ power }}"}
      ignore_errors: true
    - smmlab.lab.power:
        state: stopped
        power: "{{ power | combine({'power_boot_timeout': 5}) }}"
"""


def test_a_step_obeys_its_arguments_and_not_the_hosts_variables(empty_lab):
    empty_lab.inventory.write_text("[vm]\nvm1 power_boot_timeout=-3\n")
    (empty_lab.root / "own.yml").write_text(OWN_PLAYBOOK)
    said = play(empty_lab, empty_lab.root / "own.yml")
    assert "qemu in -3 s" in said
    assert "power_boot_timeout is -3: Input should be greater than 0" in said
    assert "power_power" not in said
    assert "ignored=1" in said


def test_a_command_that_is_refused_is_not_shown_as_it_may_hold_a_password():
    power = {"power_driver": "command", "power_on_command": "ipmitool -P hunter2's on"}
    with pytest.raises(ValidationError) as refused:
        TypeAdapter(Power).validate_python(power)
    said = explain_refusal(refused.value, {})
    assert "power_on_command is not valid: Value error, No closing quotation" in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "mistake",
    [
        {"firmware_size": "3"},
        pytest.param({"power_boot_timeout": 0}, marks=pytest.mark.slow),
    ],
)
def test_a_mistake_in_one_hosts_variables_stops_the_other_hosts_writes(empty_lab, mistake):
    bad, good = Laptop(empty_lab, "bad").set(**mistake), Laptop(empty_lab, "good").switched()
    good.set(flash_rom=good.rom_file(roms.coreboot()))
    if "firmware_size" not in mistake:
        bad.set(flash_rom=good.variables["flash_rom"])
    list_in_inventory(bad, good)
    said = play(empty_lab, "flash.yml", variables={"flash_yes": True}, status=2)
    assert "not flashed, because bad failed first" in said
    assert good.events == []
