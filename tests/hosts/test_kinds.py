import re

import pytest

from smmlab.core.places import ASSETS
from smmlab.hosts.host import Host
from smmlab.hosts.kinds import Laptop, Linux, Vm, host_kind

# These go on to use a VM's own settings, files or QEMU.
MAY_TEST_FOR_A_VM = {
    "smmlab/ansible/action.py",
    "smmlab/security/audit/flash_lock.py",
    "smmlab/security/audit/hypervisor.py",
    "smmlab/security/audit/tpm_keys.py",
    "smmlab/security/audit/vantages/root.py",
}
TEST_FOR_A_VM = re.compile(r"host\.is_vm\b|isinstance\(.*\b(Vm|Laptop)\b|\bis (not )?(Vm|Laptop)\b")


def test_other_code_asks_the_host_and_not_whether_it_is_a_vm():
    sources = [*ASSETS.glob("smmlab/**/*.py"), *ASSETS.glob("plugins/**/*.py")]
    found = [path for path in sources if TEST_FOR_A_VM.search(path.read_text())]
    assert {str(path.relative_to(ASSETS)) for path in found} == MAY_TEST_FOR_A_VM


@pytest.mark.parametrize(
    ("groups", "kind"),
    [
        (["vm"], Vm),
        (["rack", "x200"], Laptop),
        (["t60"], Laptop),
        (["ungrouped"], Host),
        (["linux"], Linux),
        (["linux", "x200"], Host),
    ],
)
def test_the_groups_of_a_host_give_its_kind(groups, kind):
    assert host_kind(groups) is kind


@pytest.mark.parametrize("kind", [Host, Laptop])
def test_only_a_vm_is_spared_a_guard_of_flashing(kind):
    assert all(vars(kind.flashing).values())
