"""The roles `flash_host` and `vm_host`, which prepare a machine other than the play's host."""

import pytest
import yaml

from smmlab.core.places import ASSETS
from tests.ansible.debian_host import debian_host, play, role

PROGRAMMER = "linux_spi:dev=/run/spidev0.0,spispeed=2048"
LAPTOP = f"x200a firmware_source=coreboot flash_host=box flash_programmer={PROGRAMMER}"


@pytest.fixture
def box(tmp_path):
    with debian_host(tmp_path, "box") as box:
        box.has("python3-apt")
        yield box


@pytest.fixture
def pi(box):
    box.offers("flashrom")
    box.program("raspi-config", 'echo "$@" >>/run/spidev0.0')
    box.program("udevadm", "")
    # The machine's own flashrom is hidden until the package is there.
    box.run("mount --bind /dev/null /usr/sbin/flashrom")
    return box


@pytest.fixture
def prepare_pi(pi, tmp_path):
    def run(*options, laptop=LAPTOP):
        inventory = f"box {pi.login}\n[x200]\n{laptop}"
        return play(tmp_path, inventory, [role("flash", "flash_hosts")], *options, hosts="x200")

    return run


@pytest.mark.slow
def test_a_new_pi_gets_flashrom_and_spi_once_and_only_for_a_write(pi, prepare_pi):
    assert "changed=0" in prepare_pi()
    assert "changed=2" in prepare_pi("-eflash_yes=true", "--check")
    assert "flashrom" not in pi.versions()
    assert not pi.path("/run/spidev0.0").exists()

    prepare_pi("-eflash_yes=true")
    assert "flashrom" in pi.versions()
    assert "changed=0" in prepare_pi("-eflash_yes=true")
    assert pi.path("/run/spidev0.0").read_text() == "nonint do_spi 0\n"


def test_a_rescue_host_is_prepared_too_and_flashprog_is_not_replaced(pi, prepare_pi):
    inside = "x200a firmware_source=coreboot flash_programmer=internal flash_tool=flashprog"
    silent = "ansible_ssh_executable=/bin/false flash_unattended=true"
    rescue = f"flash_rescue_host=box flash_rescue_programmer={PROGRAMMER}"
    prepare_pi(laptop=f"{inside} {silent} {rescue}")
    assert pi.path("/run/spidev0.0").exists()
    assert "flashrom" not in pi.versions()


@pytest.mark.slow
def test_a_vms_machine_gets_its_packages_once(box, tmp_path):
    wanted = yaml.safe_load((ASSETS / "roles/vm_host/vars/main.yml").read_text())[
        "vm_host_packages"
    ]
    for name in wanted:
        box.offers(name)
    inventory = f"box {box.login}\n[vm]\nvm1 vm_host=box\nvm2 vm_host=box"

    def prepare(*options):
        return play(tmp_path, inventory, [role("vm_host")], *options, hosts="vm")

    assert "+qemu-system-x86" in prepare("--check", "--diff")
    assert set(box.versions()) == {"python3-apt"}
    prepare()
    assert set(box.versions()) == {"python3-apt", *wanted}
    assert prepare().count("changed=0") == 2
