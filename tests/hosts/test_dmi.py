"""How a machine is named from its DMI tables."""

from dataclasses import dataclass, field

import pytest

from smmlab.core.places import Lab
from smmlab.hosts.facts import read_facts
from smmlab.hosts.kinds import Laptop, Linux
from smmlab.hosts.shell import Completed
from smmlab.results.machine_kind import kind_of_vm

OEM = "To Be Filled By O.E.M."
DELL = ("Dell Inc.", "PowerEdge R640", "Not Specified", "Dell Inc.", "0W23H8")
QEMU = ("QEMU", "Standard PC (Q35 + ICH9, 2009)", "pc-q35-7.2")
FILES = ("sys_vendor", "product_name", "product_version", "board_vendor", "board_name")
CPU = "Intel Xeon E5-2620 v4"


@dataclass
class Machine:
    dmi: tuple
    flags: str = "lm"
    hypervisor: str = "none"
    firmware: str = "2.1"
    asked: list = field(default_factory=list)

    def run(self, argv, **_):
        self.asked += argv
        lines = [f"/sys/class/dmi/id/{n}:{v}" for n, v in zip(FILES, self.dmi, strict=False)]
        lines += [
            f"/sys/class/dmi/id/bios_version:{self.firmware}",
            "/proc/cpuinfo:model name\t: Intel(R) Xeon(R) CPU E5-2620 v4 @ 2.10GHz",
            f"/proc/cpuinfo:flags\t: {self.flags}",
        ]
        said = {"grep": "\n".join(lines), "uname": "x86_64", "systemd-detect-virt": self.hypervisor}
        return Completed(tuple(argv), 0, said[argv[0]].encode(), "")


def published(kind, machine, board=""):
    """Its platform, its kind of machine, and what the user is told."""
    said = []
    host, facts = kind(Lab("lab"), "a", "", machine, said.append, None), read_facts(machine)
    host.advise_on_group(board, facts)
    platform = host.platform_name(board, facts, emulated=host.is_emulated(facts))
    return platform, host.machine_kind(facts), "".join(said)


@pytest.mark.parametrize(
    ("dmi", "model"),
    [
        (DELL, "Dell Inc. PowerEdge R640"),
        (("HP", "HP Z440 Workstation", " "), "HP Z440 Workstation"),
        (("LENOVO", "20L5CTO1WW", "ThinkPad T480"), "LENOVO ThinkPad T480"),
        (("Lenovo", "ThinkSystem SR650", "07"), "Lenovo ThinkSystem SR650"),
        (("LENOVO", "10A8S02L00", "Lenovo Product"), "LENOVO 10A8S02L00"),
        ((OEM, OEM, OEM, "ASRock", "B450 Pro4"), "ASRock B450 Pro4"),
        (("System manufacturer", "System Product Name", "", "ASUS", "P8Z77"), "ASUS P8Z77"),
        (("Supermicro", "Super Server", "0123456789", "Supermicro", "X11"), "Supermicro X11"),
        (("Acme", "Box 2", "SN-8812734"), "Acme Box 2"),
        (("Acme", "X9SCL/X9SCM\x1b\xff"), "Acme X9SCL X9SCM"),
        (("Default string",) * 5, "unknown model"),
        ((), "unknown model"),
    ],
)
def test_an_ordinary_machine_is_named_from_its_dmi(dmi, model):
    machine = Machine(dmi)
    assert published(Linux, machine) == (f"linux/{model}/{CPU}", "hardware", "")
    assert not [word for word in machine.asked if "serial" in word or "uuid" in word]


@pytest.mark.parametrize(
    ("machine", "kind"),
    [
        (Machine(QEMU, "lm hypervisor", "kvm"), "virtual"),
        (Machine(QEMU, "lm hypervisor", "qemu"), "emulated"),
        (Machine(DELL, "lm hypervisor", ""), "virtual"),
        (Machine(("VMware, Inc.", "VMware7,1"), hypervisor=""), "virtual"),
        (Machine((), hypervisor="xen"), "virtual"),
    ],
)
def test_any_one_sign_of_a_hypervisor_keeps_it_from_passing_for_hardware(machine, kind):
    platform, found, _ = published(Linux, machine)
    assert platform.startswith("vm/")
    assert found == kind_of_vm(platform) == kind  # the report goes by the platform


@pytest.mark.parametrize(
    ("machine", "board"),
    [
        (Machine(("LENOVO", "7459A12", "ThinkPad X200")), "x200"),
        (Machine(("LENOVO", "7470B34", "ThinkPad X200s")), "x200"),
        (Machine(("LENOVO", "ThinkPad T60", "1.0")), "t60"),
        (Machine(("LENOVO", "7459A12", "1.0")), "x200"),
        (Machine(()), "x200"),
        (Machine(DELL, firmware="smmlab-0123456789abcdef"), "x200"),
        (Machine(DELL), "own-board"),
    ],
)
def test_a_laptop_keeps_its_name_unless_it_is_surely_another_machine(machine, board):
    assert published(Laptop, machine, board) == (f"{board}/{CPU}", "hardware", "")


@pytest.mark.parametrize(
    ("dmi", "model"),
    [
        (DELL, "Dell Inc. PowerEdge R640"),
        (("LENOVO", "4291", "ThinkPad X220"), "LENOVO ThinkPad X220"),
    ],
)
def test_another_machine_among_the_laptops_is_not_published_as_one(dmi, model):
    platform, _, said = published(Laptop, Machine(dmi), "x200")
    assert platform == f"linux/{model}/{CPU}"
    assert model in said
    assert "the group linux" in said
