import pytest

from smmlab.core.boards import find_board
from smmlab.firmware import coreboot


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("x200 --flavour unlocked", "never for a ThinkPad X200"),
        ("q35 --flavour ../unlocked", "there is no firmware flavour '../unlocked'"),
        ("--flavour unlocked", "needs a BOARD"),
    ],
)
def test_a_wrong_flavour_is_refused_before_any_build(empty_lab, arguments, said):
    assert said in empty_lab.run("firmware", *arguments.split(), status=2).stderr
    assert not empty_lab.firmware.exists()


def test_the_inventory_cannot_give_a_laptop_a_flavour(empty_lab):
    line = "t60a ansible_host=127.0.0.1 firmware_source=coreboot firmware_flavour=unlocked"
    empty_lab.inventory.write_text(f"[t60]\n{line}\n")
    assert "never for a ThinkPad T60" in empty_lab.run("firmware", status=2).stderr
    assert not empty_lab.firmware.exists()


def test_a_flavour_changes_only_its_own_build_id(source_copy, monkeypatch):
    recipes = source_copy / "firmware-builds/flavours"
    monkeypatch.setattr(coreboot, "cached", lambda kind, name, build: name)

    def ids():
        return [coreboot.build_coreboot(find_board("q35"), 8, name) for name in ("", "unlocked")]

    plain, unlocked = ids()
    assert plain != unlocked
    (recipes / "unlocked/flavour.yml").write_text("edited")
    assert [a == b for a, b in zip(ids(), (plain, unlocked), strict=True)] == [True, False]
