"""The real build, sandbox and patch, around a stand-in whose "ROM" lists what it was given."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from smmlab.core.boards import all_boards, find_board
from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import sha256_of
from smmlab.core.places import ASSETS
from smmlab.firmware import libreboot
from smmlab.firmware.sources import fetch_source
from tests.firmware.libreboot.lbmk import PARTS, RELEASE, git, make_archive, make_checkout


@pytest.fixture
def pin(own_cache, tmp_path, monkeypatch):
    def pin_new_checkout(**contents):
        folder = tmp_path / "my lbmk"
        commit = make_checkout(folder, **contents)
        release = RELEASE.model_copy(update={"commit": commit[:10], "repository": folder.as_uri()})
        monkeypatch.setattr(libreboot, "pinned_release", lambda: release)
        return folder

    return pin_new_checkout


@pytest.fixture
def checkout(pin):
    return pin()


def build(lbmk, board="x200", size=8):
    return libreboot.build_libreboot(find_board(board), size, lbmk and str(lbmk))


def facts(entry):
    lines = (entry.path / "coreboot.rom").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines)


def state(folder):
    def of(status):
        return status.st_uid, status.st_mode, status.st_nlink, status.st_ctime_ns

    return {path: of(path.lstat()) for path in [folder, *folder.rglob("*")]}


def toy_ending_with(tmp_path, line):
    script = tmp_path / "toy.sh"
    script.write_text(f"{(PARTS / 'toy.sh').read_text()}{line}\n")
    return {"stand-in.sh": script}


@pytest.mark.parametrize("kind", ["default", "url", "checkout", "archive"])
def test_each_kind_of_source_gets_the_enclave_and_is_left_alone(kind, checkout, tmp_path):
    archive = make_archive(checkout, tmp_path)
    where = {"default": None, "url": checkout.as_uri(), "checkout": checkout, "archive": archive}
    (checkout / "mk").touch()  # a plain `git status` would now rewrite the index
    before = state(checkout)
    entry = build(where[kind])
    assert state(checkout) == before

    found = facts(entry)
    assert (found["makefile"], found["kconfig"]) == ("Makefile.mk", "Kconfig")
    assert (found["lbmk_patch"], found["payload"]) == ("Kconfig", "seabios")
    assert re.fullmatch("[0-9a-f]{64}", found["enclave_hash"])
    assert b"enclave_serve" in (entry.path / "smm.elf").read_bytes()
    config = (entry.path / "config").read_text().splitlines()
    assert f'CONFIG_LOCALVERSION="smmlab-{found["build_id"]}"' in config
    assert {"CONFIG_SMM_MODULE_STACK_SIZE=0x8000", "CONFIG_PAYLOAD_NONE=y"} <= set(config)

    origin = json.loads((entry.path / "origin.json").read_text())
    exact = {"commit": git(checkout, "rev-parse", "HEAD")}
    if kind == "archive":
        exact = {"archive_sha256": sha256_of(archive)}
    assert origin["sources"]["lbmk"] == {"version": "26.01", "target": "x200_8mb", **exact}
    (patch,) = origin["patches"]
    assert patch["sha256"] == sha256_of(entry.path / "patches" / patch["name"])
    assert not build(where[kind]).built


def patched_files(*numbers):
    """Debian's copies of the files that these patches edit."""
    patches = [path for name, path in libreboot.wanted_patches().items() if name[:4] in numbers]
    names = re.findall(r"^\+\+\+ b/(\S+)", "".join(path.read_text() for path in patches), re.M)
    return {name: fetch_source("coreboot").path / name for name in names}


@pytest.mark.parametrize(
    ("as_archive", "fitting", "applied"),
    [
        (False, "0004 0005 0006 0007 0008 0009", "0004 0005 0006 0007 0008 0009"),
        (True, "0004 0005 0007 0009", "0004 0005 0007 0009"),
        (False, "0006 0008", "0006"),  # TSEG must not be cached where CPU 0 gets no SMRR
    ],
)
def test_a_patch_goes_in_if_it_fits_and_is_named_if_not(
    pin, tmp_path, as_archive, fitting, applied
):
    listing = (
        'echo "edited=$(grep -rl smmlab_ src/cpu src/northbridge | xargs)" >>build/coreboot.rom'
    )
    checkout = pin(coreboot=toy_ending_with(tmp_path, listing) | patched_files(*fitting.split()))
    entry = build(make_archive(checkout, tmp_path) if as_archive else checkout)

    origin = json.loads((entry.path / "origin.json").read_text())
    assert [patch["name"][:4] for patch in origin["patches"]] == [*applied.split(), "9001"]
    left_out = [name for name in libreboot.wanted_patches() if name[:4] not in applied]
    assert origin["patches_left_out"] == sorted(left_out)
    assert ("smm_module_handler.c" in facts(entry)["edited"]) == ("0006" in applied)
    assert ("gm45/northbridge.c" in facts(entry)["edited"]) == ("0008" in applied)
    config = (entry.path / "config").read_text().splitlines()
    assert ("CONFIG_HAVE_ACPI_RESUME=y" in config) == ("0004" not in applied)
    assert "CONFIG_USE_OPTION_TABLE=y" not in config


def test_a_tree_that_loses_a_patch_is_refused(pin, tmp_path):
    toy = toy_ending_with(tmp_path, "echo fetched anew >src/cpu/x86/smm/smm_stub.S")
    with pytest.raises(LabError, match=r"smm_stub\.S: patch does not apply"):
        build(pin(coreboot=toy | patched_files("0007")))


def test_every_patch_for_a_laptop_is_offered():
    names = {path.name for path in ASSETS.glob("firmware-builds/patches/*")}
    others = {name for name in names if re.search("q35|qemu|timeless", name)}
    assert libreboot.wanted_patches().keys() == names - others


@pytest.mark.parametrize("lock", [True, False])
def test_the_flash_lock_is_as_asked(checkout, lock):
    entry = libreboot.build_libreboot(find_board("x200"), 8, str(checkout), lock=lock)
    assert ("CONFIG_SMMLAB_FLASH_LOCK=y" in (entry.path / "config").read_text()) is lock


def test_lbmk_is_really_unprivileged_and_sees_little_of_the_user(checkout, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("A_SECRET", "hunter2")
    monkeypatch.setenv("https_proxy", "http://ada:hunter2@127.0.0.1:9")
    entry = build(checkout)
    found = facts(entry)
    assert found["uid"] != "0"
    if os.geteuid() == 0:  # for other users the map ends in a namespace of bubblewrap's own
        inside, outside, _ = map(int, found["uid_map"].split())
        assert int(found["uid"]) - inside + outside != 0
    assert int(found["capabilities"], 16) == 0
    assert int(found["threads"]) == len(os.sched_getaffinity(0))
    assert (found["secret"], found["proxy"]) == ("", os.environ["https_proxy"])
    assert "hunter2" not in Path(f"{entry.path}.log").read_text()
    assert not list(home.iterdir())
    assert {path.stat().st_uid for path in entry.path.rglob("*")} == {os.geteuid()}


def test_every_laptop_and_size_has_a_target():
    laptops = [board for board in all_boards().values() if not board.emulated]
    targets = {RELEASE.target(board, size) for board in laptops for size in board.sizes_mib}
    assert targets == {"x200_4mb", "x200_8mb", "x200_16mb", "t60_intelgpu"}
    with pytest.raises(UsageError, match="no target for a QEMU Q35"):
        RELEASE.target(find_board("q35"), 8)


def test_a_t60_gets_both_bootblocks_and_an_id_of_its_own(checkout):
    t60, x200 = build(checkout, "t60", 2), build(checkout, "x200", 16)
    assert "CONFIG_INTEL_ADD_TOP_SWAP_BOOTBLOCK=y" in (t60.path / "config").read_text()
    assert "CONFIG_INTEL_ADD_TOP_SWAP_BOOTBLOCK=y" not in (x200.path / "config").read_text()
    assert facts(t60)["build_id"] != facts(x200)["build_id"]


def test_a_repository_that_has_moved_on_gives_the_pinned_commit(checkout):
    git(checkout, "rm", "mk")
    git(checkout, "commit", "--message", "Later")
    assert facts(build(checkout.as_uri()))["payload"] == "seabios"
    with pytest.raises(UsageError, match=r"is at 26\.01-1-g\w+ .* only Libreboot 26\.01"):
        build(checkout)


def test_a_checkout_with_changes_is_refused(checkout):
    (checkout / "mk").write_text("changed")
    with pytest.raises(UsageError, match="uncommitted changes, as to mk"):
        build(checkout)


def test_another_repository_is_refused_though_the_build_is_cached(checkout, tmp_path):
    build(checkout)
    other = tmp_path / "other"
    make_checkout(other, config="CONFIG_OTHER=y\n")
    git(other, "tag", "--delete", RELEASE.version)
    git(other, "tag", "--annotate", "--message", "Older", "25.06")
    git(other, "tag", libreboot.pinned_release().commit)  # only named like the pin
    for where in (other, other.as_uri()):
        with pytest.raises(UsageError, match=r"is at 25\.06 and lacks commit"):
            build(where)


def test_other_archives_are_refused_by_name(checkout, tmp_path):
    with pytest.raises(UsageError, match=r"is Libreboot 25\.06\. smmlab builds only"):
        build(make_archive(checkout, tmp_path, "25.06"))
    without_trees = shutil.make_archive(tmp_path / "snapshot", "gztar", tmp_path, checkout.name)
    with pytest.raises(UsageError, match="has no CHANGELOG"):
        build(without_trees)
    (checkout / "config/coreboot/default/target.cfg").write_text('rev="0123abcd"\n')
    with pytest.raises(UsageError, match="builds coreboot 0123abcd"):
        build(make_archive(checkout, tmp_path))


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("{}/absent", "does not exist"),
        ("{}/config", "neither a git checkout nor an archive"),
        ("{}/mk", "cannot be unpacked"),
        ("file://{}/absent", "cannot be cloned"),
        ("file://{}/libreboot_src.tar.xz", "download it"),
    ],
)
def test_what_is_not_lbmk_is_refused(checkout, where, cause):
    with pytest.raises(UsageError, match=cause):
        build(where.format(checkout))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("echo no compiler; exit 3", r"(?s)lbmk failed.*no compiler.*whole output"),
        ("sed -i s/=0x8000/=0x400/ .config", "final config has CONFIG_SMM_MODULE_STACK_SIZE=0x400"),
        ("rm build/smm/smm.elf", "smm.elf"),
        ("ln -s /etc/passwd ~/out/extra", "left a link"),
    ],
)
def test_a_failed_build_says_why_and_leaves_no_entry(pin, own_cache, tmp_path, fault, cause):
    with pytest.raises(LabError, match=cause):
        build(pin(coreboot=toy_ending_with(tmp_path, fault)))
    assert not list(own_cache.rglob("coreboot.rom"))
