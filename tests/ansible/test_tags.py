"""Each stage's tag works alone, and skipped."""

import re

import pytest

from tests.ansible.playbooks import play
from tests.provision.flash import roms
from tests.provision.flash.rig import Laptop

# What a dry run in a new lab prints only if that stage runs.
STAGES = {
    "firmware": "would make build",
    "flash": "would make it:",
    "deploy": "would install what differs",
    "measure": "would be measured",
    "scan": "would scan",
    "audit": "would check a fresh quote(?s:.*)would read its locks",
    "report": "would build the report",
}


def stages_run(lab, *options):
    said = play(lab, "site.yml", "--check", "-v", *options)
    assert "Lease the hosts" in said
    return {tag for tag, sign in STAGES.items() if re.search(sign, said)}


@pytest.mark.parametrize(
    "tag", [t if t == "scan" else pytest.param(t, marks=pytest.mark.slow) for t in STAGES]
)
def test_a_stage_runs_alone(empty_lab, tag):
    assert stages_run(empty_lab, "--tags", tag) == {tag}


@pytest.mark.slow
@pytest.mark.parametrize("tags", ["firmware,flash", *list(STAGES)[1:]])
def test_the_other_stages_run_without_it(empty_lab, tags):
    assert stages_run(empty_lab, "--skip-tags", tags) == {*STAGES} - {*tags.split(",")}


def test_without_the_tag_firmware_nothing_is_built_to_flash(empty_lab):
    said = play(empty_lab, "flash.yml", "--check", "--skip-tags", "firmware", status=2)
    assert "no ROM for vm1" in said


def test_without_the_tag_flash_no_chip_is_written(empty_lab):
    laptop = Laptop(empty_lab).switched(flash_unattended=True)
    laptop.set(flash_rom=laptop.rom_file(roms.coreboot()))
    play(empty_lab, "flash.yml", "restore.yml", "--skip-tags", "flash")
    assert laptop.events == []


def test_a_linux_host_gets_no_firmware_and_is_not_set_up_as_a_laptop(empty_lab):
    empty_lab.inventory.write_text("[linux]\nbox ansible_ssh_executable=/bin/false\n")
    said = play(empty_lab, "converge.yml", "flash.yml", "--check", "--tags", "firmware,flash")
    assert not re.search(r"smmlab\.lab\.(firmware|flash|laptop) : (?!Validating)", said)


@pytest.mark.vm
@pytest.mark.slow
def test_flash_alone_builds_its_rom(vm_lab):
    (rom,) = vm_lab.firmware.glob("q35/coreboot.rom")
    rom.unlink()
    assert "runs build" in play(vm_lab, "site.yml", "-v", "--tags", "flash")
    assert rom.exists()


@pytest.mark.vm
def test_measuring_alone_refuses_a_host_that_is_behind_its_sources(vm_lab):
    before = sorted(vm_lab.results.glob("*"))
    said = play(vm_lab, "site.yml", "--tags", "measure", "-e", "vm_cpus=3", status=2)
    assert "vm1 is behind its sources" in said
    assert sorted(vm_lab.results.glob("*")) == before
