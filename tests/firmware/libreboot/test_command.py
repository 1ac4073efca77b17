"""`smmlab firmware` and the firmware role, around the stand-in."""

import json

import pytest

from smmlab.core.boards import find_board
from smmlab.firmware.build_root import build_root
from smmlab.firmware.libreboot import wanted_patches
from smmlab.firmware.microcode import fetch_microcode
from smmlab.firmware.rom.image import Image
from smmlab.firmware.sources import fetch_source
from tests.firmware.libreboot.lbmk import PARTS, make_archive, make_checkout
from tests.firmware.test_flash_lock import lock_code
from tests.labs import new_lab

# The laptop is never contacted: these commands only build.
INVENTORY = "[t60]\nlaptop ansible_host=127.0.0.1 firmware_source=libreboot {}\n"
T60_CONFIG = """CONFIG_ANY_TOOLCHAIN=y
CONFIG_CBFS_SIZE=0x200000
CONFIG_CPU_MICROCODE_CBFS_EXTERNAL_BINS=y
CONFIG_CPU_UCODE_BINARIES="{}"
"""


def said(done):
    return " ".join((done.stdout + done.stderr).split())


@pytest.fixture
def checkout(pin_product, tmp_path):
    folder = tmp_path / "my lbmk"
    pin_product(folder, make_checkout(folder))
    return folder


def test_what_lbmk_builds_is_inspected_before_it_reaches_the_lab(checkout, empty_lab):
    arguments = ["firmware", "x200", "--size", "16", "--source", "libreboot"]
    done = empty_lab.run(*arguments, "--lbmk", checkout.name, cwd=checkout.parent, status=1)
    assert "failed its inspection" in said(done)
    assert not list(empty_lab.root.rglob("*.rom"))


def test_the_role_refuses_another_release_by_name(checkout, tmp_path):
    archive = make_archive(checkout, tmp_path, "25.06")
    with new_lab(tmp_path / "lab", INVENTORY.format(f"firmware_lbmk=../{archive.name}")) as lab:
        done = lab.run("firmware", status=2)
    assert "is Libreboot 25.06. smmlab builds only Libreboot 26.01" in said(done)


@pytest.mark.slow
def test_debians_coreboot_with_our_patch_passes_the_inspection(pin_product, tmp_path):
    source = fetch_source("coreboot").path
    microcode = {path.name: path for path in fetch_microcode(find_board("t60")).path.iterdir()}
    needed = ["Makefile", "Makefile.mk", "toolchain.mk", "3rdparty", "payloads", "src", "tests"]
    tree = {name: source / name for name in [*needed, "util"]} | microcode
    tree["stand-in.sh"] = PARTS / "debian.sh"
    # lbmk's cross compiler has its own, and the root's compiler has none for 32 bits.
    (tree["libgcc.a"],) = build_root().path.glob("usr/lib/gcc/*/*/32/libgcc.a")
    folder = tmp_path / "lbmk"
    pin_product(folder, make_checkout(folder, tree, T60_CONFIG.format(" ".join(microcode))))

    with new_lab(tmp_path / "lab", INVENTORY.format("")) as lab:
        lab.run("firmware")
        rom = lab.firmware / "t60-libreboot/coreboot.rom"
        written = rom.stat().st_mtime_ns
        lab.run("firmware", "t60", "--source", "libreboot", "--lbmk", folder)
    assert rom.stat().st_mtime_ns == written

    image = Image(rom.read_bytes())
    manifest = json.loads(rom.with_name("manifest.json").read_text())
    assert (manifest["source"], manifest["sha256"]) == ("libreboot", image.sha256)
    assert manifest["inspection"]["both_bootblocks"]
    assert manifest["inspection"]["smm_stack_bytes"] == 0x8000
    patches = [*sorted(wanted_patches()), "9001-Add-the-smmlab-enclave.patch"]
    assert [patch["name"] for patch in manifest["patches"]] == patches
    assert manifest["patches_left_out"] == manifest["inspection"]["lacks"] == []
    assert {"flash-lock", "smrr", "fixed-smram"} <= set(manifest["inspection"]["protections"])
    assert len(lock_code(image, tmp_path)) == 1
    version = f"CBET4000 smmlab-{manifest['build_id']}\0"
    assert version.encode() in image.files["fallback/ramstage"].content()
