"""One clip and several laptops: no laptop gets another's firmware, or another's backup."""

import json
import shutil

import pytest

from smmlab.core.errors import LabError
from smmlab.firmware.rom.gbe import mac_address
from smmlab.provision.flash import backups
from tests.provision.flash.in_process import Killed, build, vendor

BOARDS = pytest.mark.parametrize("board", ["t60", "x200"])


def pair(bench, board="t60"):
    return [bench.add(name, vendor(name, board), board) for name in "ab"]


def flash_both(bench, rom, board="t60"):
    laptops = pair(bench, board)
    for laptop in laptops:
        bench.clip_on = laptop
        laptop.flash(rom)
    return laptops


def clip(laptop):
    laptop.power, laptop.bench.clip_on = "off", laptop


def assert_refused(laptop, command, cause):
    clipped = laptop.bench.clip_on
    before = clipped.chip, clipped.writes, laptop.backups
    with pytest.raises(LabError, match=f"{cause}.*--clip-on {laptop.name}"):
        command()
    assert (clipped.chip, clipped.writes, laptop.backups) == before


def as_the_release_wrote_it(laptop):
    path = laptop.bench.lab.host_state(laptop.name) / "flash.json"
    record = json.loads(path.read_text())
    names = "format", "booted_build", "fallback", "unconfirmed", "broken", "graphics"
    path.write_text(json.dumps({name: record[name] for name in names}))


@BOARDS
@pytest.mark.parametrize("by_the_release", [False, True])
def test_a_clip_that_was_left_on_the_last_laptop_is_refused(bench, board, by_the_release):
    a, b = pair(bench, board)
    a.flash(build(1, board))
    if by_the_release:
        as_the_release_wrote_it(a)
    clip(a)
    assert_refused(b, lambda: b.flash(build(1, board)), r"\ba\b")
    clip(b)
    b.flash(build(1, board))
    assert b.backups == [b.original]
    assert mac_address(b.chip) == mac_address(b.original)


@BOARDS
def test_two_laptops_on_one_rom_are_upgraded_and_restored_each_with_its_own_chip(bench, board):
    a, b = flash_both(bench, build(1, board), board)
    clip(a)
    a.flash(build(2, board))
    clip(a)
    assert_refused(b, lambda: b.flash(build(2, board)), r"\ba\b")
    assert_refused(b, b.restore, r"\ba\b")
    for laptop in (b, a):
        clip(laptop)
        laptop.restore(backups.first_firmware(bench.lab, laptop.name))
        assert laptop.chip == laptop.original
    clip(a)
    assert_refused(b, b.restore, r"\ba\b")


def test_a_rom_that_this_t60_once_held_is_still_refused_while_another_holds_it(bench):
    a, b = flash_both(bench, build(1))
    b.flash(build(2))
    clip(a)
    assert_refused(b, lambda: b.flash(build(3)), "last saw on a")


def test_a_t60_that_runs_the_same_build_as_another_is_taken_for_itself(bench):
    bench.add("a", vendor()).flash(build(1))
    b = bench.clip_on = bench.add("b", build(1, pieces={0x80000: b"memory timings"}))
    b.flash(build(1))
    b.flash(build(2))
    assert b.chip == build(2)


@pytest.mark.parametrize("case", ["same vendor BIOS", "renamed"])
def test_a_wrong_refusal_is_lifted_once_and_only_for_the_host_that_is_named(bench, case):
    a = bench.add("a", vendor())
    a.flash(build(1))
    b = bench.clip_on = bench.add("b", a.chip if case == "renamed" else vendor(), on=False)
    assert_refused(b, lambda: b.flash(build(2), flash_clip_on="a"), r"\ba\b")
    assert_refused(b, lambda: b.flash(build(2), flash_over_unknown=True), r"\ba\b")
    b.flash(build(2), flash_clip_on="b")
    b.restore()
    b.flash(build(3))
    assert b.chip == build(3)


def test_a_laptop_that_writes_its_own_chip_is_never_taken_for_another(bench):
    bench.add("a", vendor()).flash(build(1))
    b = bench.add("b", build(1), on=False, flash_programmer="internal")
    b.flash(build(2))
    assert b.chip == build(2)


def test_a_half_written_chip_is_mended_only_as_its_own_hosts(bench):
    a, b = pair(bench)

    def kill(step):
        if step == "finish the write":
            raise Killed

    bench.before_step = kill
    with pytest.raises(Killed):
        a.flash(build(1))
    bench.before_step = lambda _: None
    assert_refused(b, lambda: b.flash(build(1)), "a, which this programmer left half written")
    a.restore()
    assert a.chip == a.original


@pytest.mark.parametrize("programmer", ["clip", "internal"])
def test_a_half_erased_t60_is_not_taken_for_another_that_runs_its_old_build(bench, programmer):
    a, _ = flash_both(bench, build(1))
    clip(a)

    def kill(step):
        if step == "finish the write":
            raise Killed

    bench.before_step = kill
    with pytest.raises(Killed):
        a.flash(build(2), flash_programmer=programmer)
    bench.before_step = lambda _: None
    a.chip = build(1).replace(b"boots", b"\xff" * 5)
    clip(a)
    a.restore()
    assert a.chip == build(1)


def test_a_new_t60_is_not_taken_for_one_that_holds_the_labs_firmware(bench):
    a, new = pair(bench)
    a.flash(build(1))
    clip(new)
    for command in (lambda: a.flash(build(2)), a.restore):
        assert_refused(a, command, "holds a vendor BIOS")


def test_a_restore_after_the_lab_was_cleaned_leaves_two_copies_again(bench):
    a = bench.add("a", vendor())
    a.flash(build(1))
    shutil.rmtree(bench.lab.root)
    a.restore()
    assert a.backups == [a.original, build(1)]


def test_another_hosts_damaged_record_does_not_make_its_chip_free_to_take(bench):
    a, b = pair(bench)
    a.flash(build(1))
    (bench.lab.host_state("a") / "flash.json").write_text("")
    clip(a)
    assert_refused(b, lambda: b.flash(build(1)), "a/flash.json is damaged")


def test_a_mac_is_still_known_after_the_lab_was_cleaned(bench):
    a, b = pair(bench, "x200")
    a.flash(build(1, "x200"))
    shutil.rmtree(bench.lab.root)
    clip(a)
    assert_refused(b, lambda: b.flash(build(1, "x200")), "MAC address of a")


def test_an_x200_that_the_lab_has_never_seen_is_not_taken_for_a_known_one(bench):
    a, stranger = pair(bench, "x200")
    a.flash(build(1, "x200"))
    clip(stranger)
    for command in (lambda: a.flash(build(2, "x200")), a.restore):
        with pytest.raises(LabError, match="another laptop"):
            command()
        assert (stranger.writes, a.backups, a.power) == (0, [a.original], "up")


@pytest.mark.parametrize("setting", [{"flash_over_unknown": True}, {"flash_clip_on": "a"}])
def test_a_restore_takes_a_chip_with_a_strange_mac_when_told_to(bench, setting):
    a = bench.add("a", vendor("a", "x200"), "x200")
    a.flash(build(1, "x200"))
    a.chip = vendor("z", "x200")
    a.restore(**setting)
    assert a.chip == a.original


@BOARDS
def test_a_rollback_leaves_another_laptops_chip_alone_and_backs_it_up(bench, board):
    a, b = pair(bench, board)
    a.on_power_on = lambda: clip(b)
    with pytest.raises(LabError, match="does not hold what was just written") as refusal:
        a.flash(build(1, board, b"never boots"))
    assert "put back and verified" not in str(refusal.value)
    (kept,) = backups.backups_in(bench.lab.backups / backups.UNKNOWN_HOST)
    assert (b.writes, kept.read_bytes(), a.backups) == (0, b.original, [a.original])
    assert str(kept) in a.record.broken

    a.on_power_on = lambda: None
    assert_refused(a, a.restore, "what a rollback found")
    clip(a)
    a.restore()
    clip(b)
    b.flash(build(1, board))
    assert (a.chip, a.power, b.backups) == (a.original, "up", [b.original])


def test_an_x200_that_a_rollback_left_alone_is_restored_by_its_mac(bench):
    a = bench.add("a", vendor("a", "x200"), "x200")

    def decay():
        a.chip = a.chip.replace(b"never boots", b"never bootz")

    a.on_power_on = decay
    with pytest.raises(LabError, match="does not hold what was just written"):
        a.flash(build(1, "x200", b"never boots"))
    a.restore()
    assert a.chip == a.original


def test_a_rollback_through_a_loose_clip_writes_nothing(bench):
    a = bench.add("a", vendor())
    nothing = bench.add("nothing", b"\xff" * len(a.chip), on=False)
    a.on_power_on = lambda: clip(nothing)
    with pytest.raises(LabError, match="is the clip loose"):
        a.flash(build(1, payload=b"never boots"))
    assert nothing.writes == 0


def test_a_rom_that_stored_its_memory_timings_before_it_hung_is_rolled_back(bench):
    a = bench.add("a", vendor())

    def store_timings():
        if a.power == "hung":
            a.chip = a.chip[:0x80000] + b"timings" + a.chip[0x80007:]

    a.on_power_on = store_timings
    with pytest.raises(LabError, match="is up again"):
        a.flash(build(1, payload=b"never boots"))
    assert a.chip == a.original
