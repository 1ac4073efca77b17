"""The trial before flashing boots what the laptop will run."""

import json
from types import SimpleNamespace

import pytest

from smmlab.core.boards import find_board
from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.firmware import coreboot
from smmlab.firmware.cache import Entry
from smmlab.firmware.libreboot import libreboot_build_id
from smmlab.firmware.libreboot.release import pinned_release
from smmlab.firmware.rom.image import Image
from smmlab.provision.flash import vm_self_test
from tests.provision.flash import roms

T60 = find_board("t60")


@pytest.fixture
def host(tmp_path):
    return SimpleNamespace(lab=Lab(tmp_path / "lab"), say=print)


@pytest.fixture
def tried(tmp_path, monkeypatch):
    """What each trial asked to have built. Each passes."""
    asked = []

    def build(board, size_mib, *choices):
        asked.append(choices)
        (tmp_path / "coreboot.rom").touch()
        return Entry(tmp_path, built=True)

    monkeypatch.setattr(coreboot, "build_coreboot", build)
    monkeypatch.setattr(vm_self_test, "boot_verdict", lambda _: "enclave ready")
    return asked


def laptop_rom(flavour="", bits=32, options="", build_id=None):
    build_id = build_id or coreboot.coreboot_build_id(T60, 2, flavour, bits)
    identity = f"build_id={build_id}\nenclave_hash={'2' * 64}\nword_bits={bits}\n"
    if flavour:
        identity += f"flavour={flavour}\n"
    files = {
        "smmlab": identity.encode(),
        "config": f"CONFIG_BOARD_LENOVO_T60=y\nCONFIG_SMMLAB_FLASH_LOCK=y\n{options}".encode(),
    }
    return Image(roms.coreboot("t60", 2, files=files))


def test_each_word_size_flavour_and_option_has_one_trial_of_its_own(host, tried):
    for choices in 2 * [{}, {"bits": 64}, {"flavour": "delay"}, {"options": "CONFIG_DEBUG_SMI=y"}]:
        vm_self_test.require_self_test(host, T60, laptop_rom(**choices))
    assert tried == [
        ("", 32, []),
        ("", 64, []),
        ("delay", 32, []),
        ("", 32, ["CONFIG_DEBUG_SMI=y"]),
    ]


def test_a_pass_does_not_cover_other_glue(host, tried, source_copy):
    passed, untried = laptop_rom(), laptop_rom("delay")
    vm_self_test.require_self_test(host, T60, passed)
    (source_copy / "firmware-builds/glue/smm.c").write_text("edited")

    vm_self_test.require_self_test(host, T60, passed)
    with pytest.raises(LabError, match="not built from this smmlab's source"):
        vm_self_test.require_self_test(host, T60, untried)
    assert len(tried) == 1
    vm_self_test.require_self_test(host, T60, laptop_rom())
    assert len(tried) == 2


def test_a_failed_trial_leaves_no_pass(host, tried, monkeypatch):
    def fail(rom):
        raise LabError("failed its trial")

    monkeypatch.setattr(vm_self_test, "boot_verdict", fail)
    for _ in range(2):
        with pytest.raises(LabError, match="failed its trial"):
            vm_self_test.require_self_test(host, T60, laptop_rom())


def test_libreboot_from_git_or_from_an_archive_is_tried(host, tried):
    release, archive = pinned_release(), {"archive_sha256": "3" * 64}
    folder = host.lab.firmware / "t60-libreboot"
    folder.mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps({"sources": {"lbmk": archive}}))
    for lbmk in ({"commit": release.commit}, archive):
        build_id = libreboot_build_id(release.target(T60, 2), lbmk, 32)
        vm_self_test.require_self_test(host, T60, laptop_rom(build_id=build_id))
    assert tried == 2 * [("", 32, [])]


@pytest.mark.parametrize(
    ("flavour", "option"),
    [("", ""), pytest.param("delay", "FATAL_ASSERTS", marks=pytest.mark.slow)],
)
def test_qemu_boots_the_laptops_32_bit_signer(host, monkeypatch, flavour, option):
    booted, boot = [], vm_self_test.boot_verdict
    monkeypatch.setattr(vm_self_test, "boot_verdict", lambda rom: booted.append(rom) or boot(rom))
    rom = laptop_rom(flavour, options=f"CONFIG_{option}=y" if option else "")

    vm_self_test.require_self_test(host, T60, rom)

    (in_vm,) = booted
    assert (in_vm.word_bits, in_vm.flavour) == (32, rom.flavour)
    assert in_vm.config.get("FATAL_ASSERTS") == rom.config.get("FATAL_ASSERTS")
    assert "enclave ready" in vm_self_test.pass_record(host.lab, rom).read_text()
