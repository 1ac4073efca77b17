"""The `firmware` command and role, from a user's words to a ROM in the lab."""

import hashlib
import json
from pathlib import Path

import pytest

from smmlab.ansible.playbook import run_playbook
from smmlab.core.boards import find_board
from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import Lab
from smmlab.firmware import build_rom, coreboot
from smmlab.firmware.cache import Entry
from smmlab.firmware.microcode import copy_pinned
from smmlab.firmware.settings import FirmwareSettings
from tests.firmware.roms import install_firmware

X200 = find_board("x200")


@pytest.mark.parametrize("size", [16, "16", "16M", "16m", "16MB", "16MiB", " 16 MiB"])
def test_a_size_is_read_as_people_write_it(size):
    assert build_rom.chip_size(X200, size) == 16


@pytest.mark.parametrize("size", [0, 2, -8, "8K", "8.5", "eight", "8 8", "9" * 5000, True])
def test_another_size_is_refused(size):
    with pytest.raises(UsageError, match="4 or 8 or 16 MiB"):
        build_rom.chip_size(X200, size)


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ("", None),
        ("lbmk", "/lab/lbmk"),
        ("./a:b.tar.xz", "/lab/a:b.tar.xz"),
        ("/srv/lbmk", "/srv/lbmk"),
        ("~/lbmk", f"{Path.home()}/lbmk"),
        ("~nobody-here/lbmk", "/lab/~nobody-here/lbmk"),
        ("https://example.org/lbmk", "https://example.org/lbmk"),
        ("git@example.org:lbmk", "git@example.org:lbmk"),
    ],
)
def test_lbmk_is_a_url_or_a_path_from_the_lab(where, found):
    assert build_rom.locate_lbmk(where, Path("/lab")) == found


@pytest.mark.parametrize(
    ("variables", "lack"),
    [
        ({"firmware_board": "x200"}, "measures itself into no TPM 2.0"),
        ({"firmware_source": "stock", "firmware_board": ""}, "has no enclave"),
        ({"vm_tpm": "no"}, "it has vm_tpm=false"),
    ],
)
def test_a_lasting_key_is_refused_with_what_the_host_lacks(variables, lack):
    usual = {"firmware_board": "q35", "firmware_source": "coreboot", "key_lifetime": "machine"}
    FirmwareSettings(**usual).check("a", lambda *_: None)
    with pytest.raises(UsageError, match=f"needs a TPM 2.0 and a locked flash, but .*{lack}"):
        FirmwareSettings(**usual | variables).check("a", lambda *_: None)


@pytest.mark.parametrize(
    ("variables", "lack"),
    [
        ({"vm_tpm": False}, "needs a TPM 2.0, but it has vm_tpm=false"),
        ({"firmware_board": "t60"}, "needs a TPM 2.0, but this firmware"),
        ({"key_lifetime": "machine"}, "a reboot would bring a deleted key back"),
    ],
)
def test_a_sleep_guard_is_refused_with_what_the_host_lacks(variables, lack):
    usual = {"firmware_board": "q35", "firmware_source": "coreboot", "sleep_guard": True}
    FirmwareSettings(**usual).check("a", lambda *_: None)
    with pytest.raises(UsageError, match=lack):
        FirmwareSettings(**usual | variables).check("a", lambda *_: None)


def test_boards_are_built_with_no_host_of_theirs(empty_lab):
    said = empty_lab.run("firmware", "x200", "t60").stdout

    for board, size in (("x200", 8), ("t60", 2)):
        rom = empty_lab.firmware / board / "coreboot.rom"
        manifest = json.loads(rom.with_name("manifest.json").read_text())
        assert f"{rom} (build {manifest['build_id']})" in said
        assert manifest["sha256"] == hashlib.sha256(rom.read_bytes()).hexdigest()
        assert manifest["size_mib"] << 20 == size << 20 == rom.stat().st_size
        assert manifest["sources"].keys() == {
            "coreboot",
            "seabios",
            "bearssl",
            "fiat",
            "secp256k1",
            "microcode",
        }
        assert "util/genbuild_h/genbuild_h.sh" in [edit["target"] for edit in manifest["patches"]]
        assert manifest["config"][find_board(board).coreboot_option] == "y"
        assert "gcc-12" in manifest["toolchain"]
        assert not install_firmware(empty_lab, board).changed


@pytest.mark.slow
def test_another_size_gets_its_own_folder(empty_lab):
    empty_lab.run("firmware", "x200", "--size", "4M")

    assert (empty_lab.firmware / "x200-4mb" / "coreboot.rom").stat().st_size == 4 << 20


def test_libreboot_gets_its_own_folder_and_the_same_inspection(built, tmp_path, monkeypatch):
    asked, build, lab = [], built("x200"), Lab(tmp_path / "lab")
    entry = Entry(build.folder, built=True)
    monkeypatch.setattr(build_rom, "build_libreboot", lambda *what: asked.append(what) or entry)

    rom = install_firmware(lab, "x200", source="libreboot", firmware_lbmk="lbmk").rom

    assert rom == lab.firmware / "x200-libreboot" / "coreboot.rom"
    assert asked == [(X200, 8, str(lab.root / "lbmk"), 32, True)]
    with pytest.raises(LabError, match="16 MiB was asked for"):
        install_firmware(lab, "x200", source="libreboot", firmware_size=16)


def test_each_host_gets_what_the_inventory_says_and_check_mode_builds_none(empty_lab):
    empty_lab.inventory.write_text(
        "[x200]\na firmware_source=coreboot firmware_size=8\nb firmware_source=coreboot\n"
        "[t60]\ncontrol firmware_source=stock\n"
    )
    rom = empty_lab.firmware / "x200" / "coreboot.rom"

    assert run_playbook(empty_lab, "firmware", {}, check=True, quiet=True).exit_status == 0
    assert not empty_lab.firmware.exists()
    assert empty_lab.run("firmware").stdout.count(str(rom)) == 1
    assert [folder.name for folder in empty_lab.firmware.iterdir()] == ["x200"]
    assert "keeps its stock" in empty_lab.run("firmware", "--limit", "control").stdout


def test_a_host_with_a_wrong_setting_is_told_which(empty_lab):
    faults = {
        "[t60]\na": "a must state its firmware_source",
        "[t60]\nb firmware_source=vendor": "b has firmware_source 'vendor'",
        "[t60]\nc firmware_source=stock firmware_board=q35": "not a VM, so it cannot be a q35",
        "[t60]\nd firmware_source=coreboot firmware_size=8M": "T60's chip is 2 MiB",
        "[t60]\nh firmware_source=coreboot firmware_lock=true flash_programmer=internal": (
            "h has firmware_lock=true, which would stop flash_programmer=internal"
        ),
        "[t60]\ni firmware_source=coreboot firmware_lock=maybe": "firmware_lock is 'maybe'",
        "[vm]\ne firmware_board=x200": "a VM, so its board must be q35",
        "[vm]\nf firmware_board=x220": "there is no board 'x220'",
        "[vm]\ng firmware_source=libreboot": "Libreboot has no SMM",
    }
    empty_lab.inventory.write_text("\n".join(faults))

    said = empty_lab.run("firmware", status=2).stderr

    assert [fault for fault in faults.values() if fault not in said] == []
    assert not empty_lab.firmware.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("t60 x220", "there is no board 'x220'"),
        ("x200 t60 --size 16", "T60's chip is 2 MiB"),
        ("--size 16", "need a BOARD"),
        ("--no-lock", "needs a BOARD"),
        ("x200 --lbmk here", "needs --source libreboot"),
        ("q35 --source libreboot", "Libreboot has no SMM"),
        ("x200 --limit vm1", "takes no BOARD"),
    ],
)
def test_a_wrong_command_builds_nothing(empty_lab, arguments, message):
    assert message in empty_lab.run("firmware", *arguments.split(), status=2).stderr
    assert not empty_lab.firmware.exists()


def test_a_boards_build_id_follows_only_its_own_recipe(source_copy, monkeypatch):
    recipes = source_copy / "firmware-builds"
    monkeypatch.setattr(coreboot, "cached", lambda kind, name, build: name)

    def ids():
        return {name: coreboot.build_coreboot(find_board(name), 8) for name in ("q35", "x200")}

    for edited, affected in {
        "boards/t60/defconfig": [],
        "boards/x200/board.mk": ["x200"],
        "laptop/defconfig": ["x200"],
        "glue/smm.c": ["q35", "x200"],
    }.items():
        before = ids()
        (recipes / edited).write_text("edited")
        assert [name for name, build in ids().items() if build != before[name]] == affected


@pytest.mark.parametrize(("served", "said"), [("06-17-06", "has 2d7116"), ("06-17-07", "no such")])
def test_microcode_that_is_not_the_pinned_one_is_refused(tmp_path, served, said):
    (tmp_path / "intel-ucode").mkdir()
    (tmp_path / "intel-ucode" / served).write_text("x")

    with pytest.raises(LabError, match=f"06-17-06 must have SHA-256 abc.*{said}"):
        copy_pinned(tmp_path, {"06-17-06": "abc"}, tmp_path)
