"""A made-up host that has what a copy of the sources gives, until the copy is edited."""

from dataclasses import replace

import pytest

from smmlab.core.errors import UsageError
from smmlab.core.files import write_atomically, write_json
from smmlab.core.places import Lab
from smmlab.firmware import server
from smmlab.firmware.guest_image import image_name
from smmlab.firmware.settings import FirmwareSettings
from smmlab.hosts import deployed
from smmlab.hosts.kinds import Laptop, Vm
from smmlab.hosts.shell import Completed
from smmlab.hosts.vm.settings import VmSettings
from smmlab.provision.deploy.settings import ServerSettings
from smmlab.provision.outdated import (
    Wanted,
    note_flashed,
    require_manifest_up_to_date,
    require_up_to_date,
)
from tests.core.fake_lab import definition

SERVER = ServerSettings(server_modes="inprocess,smm", server_workers=1, server_files={"/u": "a"})


class Deployed:
    def __init__(self, folder, source="coreboot", board="x200"):
        firmware = FirmwareSettings(firmware_board=board, firmware_source=source)
        kind, stock = Vm if board == "q35" else Laptop, source == "stock"
        self.host = kind(Lab(folder / "lab"), "a", "", self, print, None)
        self.wanted = Wanted(firmware, SERVER, VmSettings() if kind is Vm else None)
        self.build_id = None if stock else firmware.build_ids(self.host.lab)[0]
        self.old_stamps = ""
        self.deployment = deployed.Deployment(
            build=server.server_build_name("bookworm", 64 if kind is Vm or stock else 32),
            configuration=SERVER.configuration,
            workers=1,
            mode_names=["inprocess"] if stock else ["inprocess", "smm"],
            unavailable={},
        )
        machine = definition(memory_mib=1024, tpm=True, image=image_name("vm"))
        write_atomically(self.host.state / "vm.json", machine.model_dump_json(), durably=False)

    def run(self, argv, **_):
        version = f"CBET4000 smmlab-{self.build_id}" if self.build_id else "6DET72WW"
        answers = {
            deployed.RECORD: self.deployment.model_dump_json(),
            "-m": "x86_64",
            "--files-without-match": self.old_stamps,
            "--recursive": f"/sys/class/dmi/id/bios_version:{version}\n"
            "/etc/os-release:VERSION_CODENAME=bookworm",
        }
        return Completed(tuple(argv), 0, answers[argv[1]].encode(), "")

    def refusal(self, **changes):
        try:
            require_up_to_date(self.host, replace(self.wanted, **changes))
        except UsageError as error:
            return str(error)
        return ""

    def behind(self):
        """Of its firmware and its server, those that are."""
        return [part for part in ("firmware", "server") if f"Its {part} is" in self.refusal()]


@pytest.fixture
def edit(tmp_path, source_copy, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield lambda folder: (source_copy / folder / "added.h").write_text("/* an edit */\n")
    assert not (tmp_path / "cache").exists(), "the check must build nothing"


@pytest.mark.parametrize(
    ("source", "folder", "behind"),
    [
        ("coreboot", "enclave", ["firmware", "server"]),
        ("coreboot", "server", ["server"]),
        ("coreboot", "firmware-builds/glue", ["firmware"]),
        ("coreboot", "firmware-builds/boards/x200", ["firmware"]),
        ("coreboot", "firmware-builds/boards/t60", []),
        ("libreboot", "firmware-builds/glue", ["firmware"]),
        ("stock", "firmware-builds/glue", []),
        ("stock", "enclave", ["server"]),
    ],
)
def test_an_edit_puts_behind_what_is_built_from_it(edit, tmp_path, source, folder, behind):
    laptop = Deployed(tmp_path, source)
    assert not laptop.refusal()
    edit(folder)
    assert laptop.behind() == behind
    assert ("--yes" in laptop.refusal()) == ("firmware" in behind)


@pytest.mark.parametrize(
    ("part", "change", "said"),
    [
        ("server", {"server_files": {"/u": "b"}}, "templates"),
        ("server", {"server_workers": 2}, "server_workers is 1, and the inventory gives 2"),
        ("server", {"server_modes": ["smm"]}, "modes are inprocess, smm"),
        ("server", {"server_modes": ["none"]}, "the inventory gives none"),
        ("firmware", {"firmware_source": "stock"}, "the inventory gives inprocess."),
        ("firmware", {"firmware_flavour": "unlocked"}, "Its firmware is"),
        ("firmware", {"firmware_word_bits": "32"}, "Its firmware is"),
        ("firmware", {"firmware_word_bits": "32"}, "Its server is"),
        ("vm", {"vm_cpu": "Penryn"}, "vm_cpu is core2duo"),
        ("vm", {"vm_accel": "kvm"}, "vm_accel is tcg"),
        ("vm", {"vm_host": "box"}, "vm_host is localhost"),
    ],
)
def test_so_does_a_template_or_a_setting(tmp_path, part, change, said):
    vm = Deployed(tmp_path, board="q35")
    assert not vm.refusal()
    assert said in vm.refusal(**{part: getattr(vm.wanted, part).model_copy(update=change)})


def test_so_does_a_deployment_that_stopped_before_the_restart(tmp_path):
    laptop = Deployed(tmp_path)
    laptop.old_stamps = "/run/smmlab-smm/stamp\n"
    assert "not been restarted" in laptop.refusal()


@pytest.mark.parametrize("build_id", ["0" * 16, None])
def test_an_own_rom_is_not_behind_until_the_lab_flashes_again(edit, tmp_path, build_id):
    laptop = Deployed(tmp_path)
    usual, laptop.build_id = laptop.build_id, build_id
    assert laptop.behind() == ["firmware"]
    note_flashed(laptop.host, laptop.wanted.firmware, build_id, own=True)
    assert not laptop.refusal()
    edit("enclave")
    assert laptop.behind() == ["server"]
    assert "replaces your own ROM" in laptop.refusal()
    note_flashed(laptop.host, laptop.wanted.firmware, usual, own=False)
    assert laptop.behind() == ["firmware", "server"]


def test_the_labs_build_stays_the_labs_when_it_is_given_as_a_rom(edit, tmp_path):
    laptop = Deployed(tmp_path)
    note_flashed(laptop.host, laptop.wanted.firmware, laptop.build_id, own=True)
    edit("firmware-builds/glue")
    assert laptop.behind() == ["firmware"]


def test_no_host_is_attested_against_a_build_that_is_behind(edit, tmp_path):
    vm = Deployed(tmp_path, board="q35")
    write_json(vm.wanted.firmware.manifest_file(vm.host.lab), {"build_id": vm.build_id})
    require_manifest_up_to_date(vm.host, vm.wanted.firmware)
    edit("enclave")
    with pytest.raises(UsageError, match="behind its sources"):
        require_manifest_up_to_date(vm.host, vm.wanted.firmware)


@pytest.mark.vm
def test_the_commands_see_it_on_a_real_host(vm_lab):
    usual, runs = vm_lab.inventory.read_text(), set(vm_lab.results.glob("*"))
    vm_lab.inventory.write_text("[vm]\nvm1 server_workers=2\n")
    said = "Its server_workers is 1, and the inventory gives 2."
    try:
        assert vm_lab.status()["behind"] == [said]
        assert said in vm_lab.run("run", "handshake", status=2).stderr
    finally:
        vm_lab.inventory.write_text(usual)
    assert set(vm_lab.results.glob("*")) == runs
