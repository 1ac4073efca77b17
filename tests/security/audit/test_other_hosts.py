"""Hosts that are off, stock, unlocked, or on another machine."""

import json

import pytest

from smmlab.core.boards import all_boards
from smmlab.firmware.rom.board_checks import faults
from smmlab.firmware.rom.image import Image
from smmlab.security.audit.probe import PROGRAM
from tests.hosts.vm.other_machine import needs_root, other_machine
from tests.labs import new_lab
from tests.security.audit.audits import REGISTERS, SOUND, locks, matrix, newest

pytestmark = pytest.mark.timeout(2400)


def test_a_host_that_is_off_gives_null_and_fails(empty_lab):
    done = empty_lab.run("audit", "--json", status=1)
    assert matrix(done.stdout) == {mode: [None] * 4 for mode in SOUND}
    assert all("smmlab up" in row["reason"] for row in json.loads(done.stdout))
    assert "Problem: " in (empty_lab.results / "report/index.html").read_text()


@pytest.mark.vm
@pytest.mark.slow
def test_a_rom_that_leaves_smram_unlocked_is_caught(empty_lab):
    empty_lab.inventory.write_text("[vm]\nvm1 firmware_flavour=unlocked vm_memory=512\n")
    empty_lab.run("up", "--no-run")
    built = empty_lab.firmware / "q35-unlocked"
    manifest = json.loads((built / "manifest.json").read_text())
    assert manifest["flavour"] == "unlocked"
    assert any(edit["target"].endswith("q35/memmap.c") for edit in manifest["patches"])
    rom = Image((built / "coreboot.rom").read_bytes())
    assert [name for name, board in all_boards().items() if not faults(rom, board)] == ["q35"]

    done = empty_lab.run("audit", "--json", status=1)

    assert matrix(done.stdout) == SOUND | {"smm": [False, True, False, True]}
    assert "the key of smm leaks to root: TSEG at" in done.stderr
    assert list(locks(newest(empty_lab)).values())[:3] == [False, False, True]
    assert empty_lab.ssh(REGISTERS).stdout.split() == ["0a", "39"]
    assert empty_lab.fetch(empty_lab.urls()["smm"])


@pytest.mark.vm
@pytest.mark.slow
def test_up_takes_every_step_past_a_failed_one_and_reports_a_leak(empty_lab):
    vm = "vm1 firmware_flavour=unlocked vm_memory=512 server_modes=smm bench_experiments=nonesuch"
    empty_lab.inventory.write_text(f"[vm]\n{vm}\n")
    done = empty_lab.run("up", status=1)
    assert "nonesuch" in done.stderr
    assert "the key of smm leaks to root" in done.stderr
    assert "proves nothing" not in done.stderr
    assert done.stdout.count("Build the report") == 1
    stored = {path.parent.name for path in empty_lab.results.glob("*/*/*.json")}
    assert stored >= {"scans", "attestations", "audits"}
    assert "LEAKED" in (empty_lab.results / "report/index.html").read_text()


@pytest.fixture
def stock_lab(tmp_path):
    """One boot for all that is unusual: stock firmware, another machine, and RAM above 4 GiB."""
    with other_machine(tmp_path / "box") as box:
        vm = "vm1 firmware_source=stock vm_host=box vm_memory=2816 power_boot_timeout=400"
        with new_lab(tmp_path / "lab", f"[vm]\n{vm}\n[servers]\nbox {box.line}\n") as lab:
            lab.run("up", "--no-run")
            yield lab


@needs_root
@pytest.mark.vm
@pytest.mark.slow
def test_stock_firmware_has_only_its_software_keys_searched_for(stock_lab):
    before = stock_lab.ssh(REGISTERS).stdout
    stock_lab.ssh("systemctl stop smmlab@process")

    assert matrix(stock_lab.run("audit", "--json").stdout) == SOUND | {"smm": [None] * 4}
    audit = newest(stock_lab)
    assert audit.matrix["nginx"][2].searched_bytes == 2816 << 20
    assert locks(audit)["D_LCK is set"] is not None
    assert locks(audit)["D_LCK resists a write"] is None
    for command in ("reopen", "smram 0 4096"):
        assert "no register is written" in stock_lab.ssh(f"{PROGRAM} {command}", check=False).stderr
    assert stock_lab.ssh(REGISTERS).stdout == before
