"""The second copy of a vendor BIOS, and damage to what the lab has stored about a chip."""

import shutil

import pytest
from click.testing import CliRunner

from smmlab.cli.commands import restore
from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import Lab
from smmlab.provision.flash import backups
from tests.provision.flash.in_process import build, vendor


@pytest.fixture
def flashed(bench):
    laptop = bench.add("a", vendor())
    laptop.flash(build(1))
    return laptop


def listing(lab):
    lab.root.mkdir(exist_ok=True)
    lab.inventory.touch()
    return CliRunner().invoke(restore.command, ["--list"], obj=lab, catch_exceptions=False).output


def damage(path):
    path.chmod(0o600)
    path.write_bytes(path.read_bytes()[:1000])


def test_only_what_cannot_be_built_again_gets_a_second_copy(flashed, tmp_path):
    flashed.flash(build(2))
    (copy,) = flashed.second_copies
    assert copy.is_relative_to(tmp_path / "data/smmlab")
    assert (copy.read_bytes(), copy.stat().st_mode & 0o777) == (vendor(), 0o400)


def test_nothing_is_written_without_the_second_copy(bench, tmp_path):
    (tmp_path / "data").touch()
    laptop = bench.add("a", vendor())
    with pytest.raises(LabError, match=r"cannot be stored in .*XDG_DATA_HOME"):
        laptop.flash(build(1))
    assert (laptop.writes, laptop.power) == (0, "up")


@pytest.mark.parametrize("digit", [1, 2])
def test_a_lab_with_no_second_copy_gets_one_at_the_next_up(flashed, tmp_path, digit):
    shutil.rmtree(tmp_path / "data")
    flashed.flash(build(digit))
    assert [path.read_bytes() for path in flashed.second_copies] == [vendor()]


def test_a_cleaned_lab_lists_the_vendor_bios_and_restores_it_every_time(bench, flashed):
    shutil.rmtree(bench.lab.root)
    assert f"{flashed.second_copies[0].name}  vendor firmware, 1 MiB (the" in listing(bench.lab)
    for _ in range(2):
        flashed.restore()
        assert flashed.chip == vendor()


def misdate(lab, firmware):
    for path in backups.list_backups(lab, "a"):
        if path.read_bytes() == firmware:
            path.rename(path.with_name("2136" + path.name[4:]))


def test_backups_stay_in_order_after_a_clock_that_was_ahead(bench, flashed):
    misdate(bench.lab, vendor())
    flashed.flash(build(2))
    assert [image.data for image in backups.whole_backups(bench.lab, "a")][::2] == [
        build(1),
        vendor(),
    ]


@pytest.mark.parametrize("ahead", [vendor(), build(1)], ids=["first", "second"])
def test_a_backup_dated_in_the_future_does_not_change_the_default(bench, flashed, ahead):
    flashed.flash(build(2))
    misdate(bench.lab, ahead)
    (bench.lab.host_state("a") / "flash.json").unlink()
    flashed.restore()
    assert flashed.chip == vendor()


def test_restore_asks_for_a_name_if_the_first_backup_is_in_doubt(bench):
    laptop = bench.add("a", build(1))
    laptop.flash(build(2))
    laptop.flash(build(3))
    misdate(bench.lab, build(1))
    (bench.lab.host_state("a") / "flash.json").unlink()
    with pytest.raises(LabError, match="in doubt"):
        laptop.restore()


def test_another_labs_copy_is_listed_but_never_taken_for_this_labs(flashed, tmp_path):
    (copy,) = flashed.second_copies
    other = Lab(tmp_path / "elsewhere/lab")
    assert backups.list_backups(other, "a") == []
    (tmp_path / "elsewhere").mkdir()
    assert f"copy it from {copy.parent} to backups/HOST/\n  {copy.name}" in listing(other)


def test_a_damaged_backup_is_named_and_kept_and_its_second_copy_is_used(bench, flashed):
    (first,) = bench.lab.backups.rglob("*.rom")
    damage(first)
    assert f"{first.name}  DAMAGED" in listing(bench.lab)
    flashed.restore()
    assert any(f"{first} is damaged" in line for line in bench.said)
    assert (flashed.chip, first.read_bytes()) == (vendor(), vendor()[:1000])


def test_a_damaged_second_copy_is_kept_and_made_again(flashed):
    damage(flashed.second_copies[0])
    flashed.flash(build(2))
    assert [path.read_bytes() for path in flashed.second_copies] == [vendor()[:1000], vendor()]


def test_a_backup_with_no_whole_copy_is_not_restored(bench, flashed):
    paths = backups.list_backups(bench.lab, "a")
    for path in paths:
        damage(path)
    with pytest.raises(LabError, match="is damaged"):
        flashed.restore()
    with pytest.raises(UsageError, match=paths[0].name):
        flashed.restore("other.rom")
    assert flashed.writes == 1


@pytest.mark.parametrize("lose", [damage, lambda path: path.unlink()])
def test_a_broken_host_whose_way_back_is_lost_takes_another_backup(bench, flashed, lose):
    flashed.flash(build(2))
    flashed.write_faults = [1] * 6
    with pytest.raises(LabError, match="marked broken"):
        flashed.flash(build(3))
    lose(bench.lab.backups / "a" / flashed.record.fallback)
    flashed.restore(backups.first_firmware(bench.lab, "a"))
    assert (flashed.chip, flashed.power) == (vendor(), "up")


@pytest.mark.parametrize("content", [b"", b'{"fallback": "2', b"\0" * 99, b"[]", b'{"holds": 1}'])
def test_a_damaged_record_is_named_and_kept_and_restore_mends_it(bench, flashed, content):
    path = bench.lab.host_state("a") / "flash.json"
    path.write_bytes(content)
    with pytest.raises(LabError, match=r"flash\.json is damaged.*restore --limit a"):
        flashed.flash(build(2))
    assert f"{path} is damaged" in listing(bench.lab)
    assert path.read_bytes() == content
    flashed.restore()
    (kept,) = path.parent.glob("flash.json.damaged-*")
    assert (flashed.chip, kept.read_bytes()) == (vendor(), content)
    assert any(str(kept) in line for line in bench.said)
    flashed.flash(build(2))


def test_a_damaged_record_does_not_free_a_half_written_host_to_be_turned_off(bench):
    laptop = bench.add("a", build(1), flash_programmer="internal")
    laptop.write_faults = [1] * 6
    with pytest.raises(LabError, match="Do NOT reboot"):
        laptop.flash(build(2))
    (bench.lab.host_state("a") / "flash.json").write_text("")
    with pytest.raises(LabError, match="must not be turned off"):
        laptop.restore(flash_programmer="clip")
    laptop.restore()
    assert (laptop.chip, laptop.power) == (build(1), "up")
