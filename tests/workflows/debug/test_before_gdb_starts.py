import json

import pytest

from smmlab.core import packages
from smmlab.core.boards import find_board
from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.firmware.coreboot import coreboot_build_id
from smmlab.firmware.source_tree import use_source_tree
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.placement import new_placement, write_placement
from smmlab.hosts.vm.qemu import CONSOLE_LOG
from smmlab.provision.variants.tree import variant_tree
from smmlab.results.records import Variant
from smmlab.workflows.debug import session
from smmlab.workflows.debug.handler import RunningHandler, running_handler
from tests.ansible.users_ansible import write

KEPT, LOST = "1" * 16, "2" * 16


def boot(build_id, smbase=None):
    log = f"\r\ncoreboot-smmlab-{build_id} Wed Jan 01 x86_32 bootblock starting (log level: 6)\r\n"
    for cpu in (1, 0) if smbase else ():
        log += f"curr_smbase 0x30000 perm_smbase {smbase - cpu * 0x200:#x}, cpu = {cpu}\r\n"
    return log


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    write(lab.firmware / "q35-variant-mine/manifest.json", json.dumps({"build_id": KEPT}))
    write(lab.firmware / "q35-variant-mine/smm.elf", "the handler")
    return lab


def test_the_handler_is_that_of_the_last_boot(lab):
    write(lab.host_state("vm1") / CONSOLE_LOG, boot(LOST, 0x1FFE3000) + boot(KEPT, 0x3FFE3000))
    found = running_handler(lab, "vm1")
    assert (found.address, found.elf) == (0x3FFF3000, b"the handler")


def test_the_sources_are_those_that_the_build_was_made_from(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    board = find_board("q35")
    manifest = {"board": "q35", "size_mib": 8, "flavour": None, "word_bits": 64}
    variant = variant_tree(lab, Variant(coreboot_options=["CONFIG_DEBUG_SMI=y"]), board)
    for tree in (ASSETS, variant):
        with use_source_tree(tree):
            build_id = coreboot_build_id(board, 8, "", 64)
        assert RunningHandler(build_id, 0, b"", manifest).source_tree() == tree
    assert RunningHandler(LOST, 0, b"", manifest).source_tree() is None


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("SeaBIOS (version 1.16.2)\n", "vm1 runs stock firmware"),
        (boot(LOST, 0x3FFE3000), f"build {LOST}, whose smm.elf is not in"),
        (boot(KEPT, 0x3FFE3000) + boot(KEPT), "does not say where the handler is"),
    ],
    ids=["stock", "unknown build", "not loaded"],
)
def test_a_handler_that_cannot_be_placed_is_refused(lab, log, cause):
    write(lab.host_state("vm1") / CONSOLE_LOG, log)
    with pytest.raises(UsageError, match=cause):
        running_handler(lab, "vm1")


def test_a_vm_that_is_off_is_refused(lab):
    with pytest.raises(UsageError, match="vm1 is off"):
        session.debug_vm(lab, "vm1", [], print)


def test_a_vm_on_another_machine_is_refused(lab):
    write_placement(lab, "vm1", new_placement("vm1", "big", SshTarget("big", "127.0.0.1")))
    with pytest.raises(UsageError, match="vm1 runs on big"):
        session.require_on_controller(lab, "vm1")


def test_gdb_is_installed_only_for_this_command(lab, monkeypatch):
    assert "gdb" not in packages.package_list(*packages.CONTROLLER_JOBS)
    write(lab.host_state("vm1") / CONSOLE_LOG, boot(KEPT, 0x3FFE3000))
    monkeypatch.setattr(session, "running_pid", lambda *_: 1)
    monkeypatch.setattr(packages, "missing_on_controller", list)
    monkeypatch.setattr(packages, "can_install_unattended", lambda: False)
    with pytest.raises(UsageError, match=r"As root, run: apt-get install .* gdb$"):
        session.debug_vm(lab, "vm1", [], print)


@pytest.mark.parametrize("group", ["x200", "linux"])
def test_only_a_vm_is_debugged(empty_lab, group):
    empty_lab.inventory.write_text(f"[{group}]\nbox ansible_host=127.0.0.1\n")
    assert "box is not in the group vm" in empty_lab.run("debug", status=2).stderr
