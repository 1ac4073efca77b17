"""The role `laptop` on a real sshd, where scripts stand in for GRUB, logind and a reboot.

tests/provision/laptop/test_in_qemu.py has the real ones.
"""

import pytest

from smmlab.core.places import Lab
from smmlab.firmware.bootstrap import overlay_files
from smmlab.firmware.laptop_system import OVERLAY, laptop_packages
from tests.ansible.debian_host import debian_host, play, role

DROP_IN = "/etc/default/grub.d/smmlab.cfg"
LID = "/etc/systemd/logind.conf.d/smmlab.conf"
SLEEP = "/etc/systemd/sleep.conf.d/smmlab.conf"
MENU = "/boot/grub/grub.cfg"
UNPREPARED = f"""
mkdir -p /run/systemd/system /boot/grub
touch /run/events
echo quiet | tee {MENU} >/run/cmdline
mount --bind /run/cmdline /proc/cmdline
echo 's "suspend"' >/run/lid
"""
UPDATE_GRUB = f"""
echo update-grub >>/run/events
for file in /etc/default/grub.d/*.cfg; do . "$file"; done
echo "quiet $GRUB_CMDLINE_LINUX" >{MENU}
"""
SYSTEMCTL = f"""
echo "$1" >>/run/events
case $1 in
kill) ! grep -qs ^HandleLidSwitch=ignore {LID} || echo 's "ignore"' >/run/lid ;;
reboot)
  [ -e /run/other-loader ] || cat {MENU} >/run/cmdline
  cat /proc/sys/kernel/random/uuid >"$(cat /etc/machine-folder)/boot_id"
  ;;
esac
"""


@pytest.fixture
def host(tmp_path):
    with debian_host(tmp_path, "old") as host:
        host.program("update-grub", UPDATE_GRUB)
        host.program("systemctl", SYSTEMCTL)
        host.program("busctl", "cat /run/lid")
        host.run(UNPREPARED)
        host.has("python3-apt", *(name for name in laptop_packages() if name != "flashrom"))
        yield host


@pytest.fixture
def with_files(host):
    host.has("flashrom")
    for file in overlay_files(OVERLAY):
        host.path(file.path).parent.mkdir(exist_ok=True)
        host.path(file.path).write_bytes(file.content)


@pytest.fixture
def prepared(host, with_files):
    host.run("update-grub; systemctl kill; systemctl reboot; : >/run/events")


@pytest.fixture
def prepare(host, tmp_path):
    def run(*options, group="x200", **more):
        return play(tmp_path, f"[{group}]\nold {host.login}", [role("laptop")], *options, **more)

    return run


def events(host):
    return host.path("/run/events").read_text().split()


def assert_files_are_right(host):
    for file in overlay_files(OVERLAY):
        found = host.path(file.path)
        assert (found.read_bytes(), found.owner(), found.group()) == (file.content, "root", "root")
        assert found.stat().st_mode & 0o7777 == 0o644


@pytest.mark.slow
def test_a_new_laptop_is_set_up_once_and_not_under_check(host, prepare):
    host.offers("flashrom")
    said = prepare("--check", "--diff")
    for line in ("+HandleLidSwitch=ignore", "+AllowSuspend=no", "+flashrom", "+GRUB_CMDLINE"):
        assert line in said
    assert not events(host)
    assert not host.path(LID).exists()
    assert "flashrom" not in host.versions()

    prepare()
    assert events(host) == ["kill", "update-grub", "reboot"]
    assert "iomem=relaxed" in host.run("cat /proc/cmdline")
    assert "flashrom" in host.versions()
    assert_files_are_right(host)
    assert "changed=0" in prepare()


def test_a_prepared_laptop_costs_no_module(host, prepared, prepare):
    assert "changed=0" in prepare("-eansible_python_interpreter=/bin/false")
    assert not events(host)


def test_a_file_that_anyone_may_write_is_mended(host, prepared, prepare):
    host.path(SLEEP).chmod(0o666)
    prepare()
    assert_files_are_right(host)


@pytest.mark.slow
def test_drift_in_content_mode_and_owner_is_shown_and_mended(host, prepared, prepare):
    host.run(f"echo AllowSuspend=yes >>{SLEEP}; chmod 666 {DROP_IN}; chown nobody {LID}")
    said = prepare("--check", "--diff")
    for line in ("-AllowSuspend=yes", "- mode: '0666'", "- owner: 65534"):
        assert line in said
    assert host.path(LID).owner() == "nobody"

    prepare()
    assert_files_are_right(host)
    assert "reboot" not in events(host)


@pytest.mark.slow
def test_a_run_that_ended_before_its_handlers_is_finished(host, with_files, prepare):
    prepare()
    assert events(host) == ["kill", "update-grub", "reboot"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "refusal", "reboots"),
    [
        (f"rm {MENU}", "old has no GRUB", 0),
        ("echo GRUB_CMDLINE_LINUX= >/etc/default/grub.d/z.cfg", "sets GRUB_CMDLINE_LINUX anew", 0),
        ("touch /run/other-loader", "rebooted without iomem=relaxed", 1),
        ("rmdir /run/systemd/system", "does not run systemd", 0),
        ("echo ID=ubuntu >/run/os; mount --bind /run/os /etc/os-release", "needs Debian", 0),
    ],
)
def test_a_fault_is_named(host, with_files, prepare, fault, refusal, reboots):
    host.run(fault)
    assert refusal in prepare(status=2)
    assert events(host).count("reboot") == reboots


@pytest.mark.slow
def test_another_boot_loader_that_passes_the_argument_is_left_alone(host, prepared, prepare):
    host.run(f"rm {MENU} {DROP_IN}")
    assert "changed=0" in prepare()
    assert not host.path(DROP_IN).exists()


@pytest.mark.slow
def test_a_laptop_on_hold_is_passed_over(host, prepare, tmp_path):
    hold = Lab(tmp_path / "lab").host_state("old") / "power-hold"
    hold.parent.mkdir(parents=True)
    hold.write_text("a write failed")
    assert "changed=0" in prepare("-elaptop_only_if_ready=true")
    assert not events(host)


def test_an_ordinary_server_is_never_set_up_as_a_laptop(host, prepare):
    assert "old is not a laptop" in prepare(group="linux", status=2)
    assert not host.path(LID).exists()
