"""A damaged ROM leaves neither the cache nor the lab's folder for a chip."""

import shutil

import pytest

from smmlab.core.boards import find_board
from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.firmware import cache, coreboot
from smmlab.firmware.rom.image import Image
from smmlab.provision.flash.rom_file import read_rom
from tests.firmware.roms import install_firmware


def zero_romstage(path):
    data = path.read_bytes()
    at = data.index(Image(data).files["fallback/romstage"].content()[4096:8192])
    path.write_bytes(data[:at] + bytes(4096) + data[at + 4096 :])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "lab")


def test_a_rom_with_zeros_in_the_cache_is_built_again(lab, tmp_path, monkeypatch):
    good = coreboot.build_coreboot(find_board("q35"), 8).path
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def copy(folder, log):
        shutil.copytree(good, folder, dirs_exist_ok=True)

    monkeypatch.setattr(coreboot, "cached", lambda kind, name, _: cache.cached(kind, name, copy))
    folder = install_firmware(lab, "q35").rom.parent
    whole = contents(folder)
    zero_romstage(cache.entries_folder("firmware") / good.name / "coreboot.rom")

    assert not install_firmware(lab, "q35").changed
    assert contents(folder) == whole


def test_a_damaged_copy_in_the_lab_is_refused_and_then_replaced(lab):
    rom = install_firmware(lab, "q35").rom
    whole = read_rom(rom)
    zero_romstage(rom)
    with pytest.raises(LabError, match="differs from the manifest"):
        read_rom(rom)
    assert read_rom(shutil.copy(rom, rom.with_name("edited.rom"))) != whole
    rom.with_name("manifest.json").write_text("")
    with pytest.raises(LabError, match=r"manifest.json is damaged"):
        read_rom(rom)

    assert install_firmware(lab, "q35").changed
    assert read_rom(rom) == whole
