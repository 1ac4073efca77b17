"""The laptop image from a stick, and then its disk made into a user's own, unprepared Debian."""

import json
import os
import re
import subprocess
import time

import pytest

from smmlab.ansible.playbook import run_playbook
from smmlab.core.files import HostFile, sha256_of
from smmlab.core.places import Lab
from smmlab.firmware.apt import PINNED_RELEASE, PrivateApt, source_lines
from smmlab.firmware.bootstrap import overlay_files
from smmlab.firmware.laptop_system import OVERLAY
from smmlab.hosts.grub import GRUB_MENU
from smmlab.hosts.keys import host_key, login_key
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.sync import sync_files
from smmlab.measure.quiet import quieted
from smmlab.measure.testbed import HostPaths
from smmlab.provision.laptop.image import PARTITION_OFFSET
from smmlab.provision.laptop.login import login_config
from tests.firmware.roms import install_firmware
from tests.labs import new_lab
from tests.provision.laptop.guest import booted, free_port

LAPTOP_FILES = [file.path for file in overlay_files(OVERLAY)]
pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

HOST = "old"
EXPERIMENT = """\
tool: h2load
factors: {mode: [nginx, process], size: 1KiB, tls: 1.2}
baseline: nginx
repetitions: 1
fixed: {concurrency: 2}
settings: {sample_seconds: 0.2}
"""
# The kernel's timer check fails under emulation on a busy controller, and its self-tests are slow.
FOR_EMULATION = "no_timer_check cryptomgr.notests quiet"
FIXED_ADDRESS = "10.0.2.77"


class Laptop:
    def __init__(self, lab):
        self.lab, self.port = lab, free_port()
        self.rom = install_firmware(lab, "q35").rom
        self.disk = lab.host_state(HOST) / "disk.img"
        self.shell = None

    def declare(self, variables=""):
        self.lab.inventory.write_text(
            f"[x200]\n{HOST} ansible_host=127.0.0.1 ansible_port={self.port} "
            f"firmware_source=stock power_boot_timeout=1200 {variables}\n"
        )

    def copy_image(self):
        image = self.lab.host_state(HOST) / "laptop.img"
        assert str(image) in self.lab.run("image", HOST).stdout
        assert image.stat().st_mode & 0o777 == 0o600
        image.rename(self.disk)
        os.truncate(self.disk, 3 << 30)
        volume = f"{self.disk}?offset={PARTITION_OFFSET}"
        menu = subprocess.check_output(["/sbin/debugfs", "-R", f"cat {GRUB_MENU}", volume])
        edited = self.disk.with_name("grub.cfg")
        edited.write_bytes(menu.replace(b" ro ", f" ro {FOR_EMULATION} ".encode()))
        script = f"rm {GRUB_MENU}\nwrite {edited} {GRUB_MENU}\n"
        subprocess.run(["/sbin/debugfs", "-wf-", volume], input=script.encode(), check=True)

    def boot(self, bus, **options):
        login = f"-F {login_config(self.lab, HOST)}"
        self.shell = SshTarget(HOST, HOST, arguments=login).session(root=True)
        return booted(self.rom, self.disk, bus, self.port, self.shell, **options)

    def sh(self, script):
        return self.shell.run(["sh", "-ec", script], timeout=600).check().stdout.strip()

    def play(self, name, status=0, **options):
        outcome = run_playbook(self.lab, name, {}, **options)
        assert outcome.exit_status == status, outcome.failures
        return outcome

    def boot_id(self):
        return self.sh("cat /proc/sys/kernel/random/boot_id")

    def can_suspend(self):
        manager = "org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager"
        lid = self.sh(f"busctl get-property {manager} HandleLidSwitch")
        return lid != 's "ignore"', self.sh(f"busctl call {manager} CanSuspend") == 's "yes"'


FOR_APT = ["python3-apt", "python-apt-common", "distro-info-data"]


@pytest.fixture
def laptop(tmp_path):
    with new_lab(tmp_path / "lab") as lab:
        yield Laptop(lab)


def test_the_image_boots_from_a_stick_ready_for_the_lab(laptop):
    laptop.declare(f"image_address={FIXED_ADDRESS}/24 image_gateway=10.0.2.2 image_dns=10.0.2.3")
    laptop.copy_image()
    with laptop.boot("usb", address=FIXED_ADDRESS) as console:
        laptop.declare()
        assert laptop.lab.status(HOST)["state"] == "up"
        assert laptop.play("prepare").changed == 0
        assert laptop.sh("systemctl is-system-running --wait || systemctl --failed") == "running"
        assert laptop.sh("lsblk --noheadings --nodeps --output TRAN /dev/sda") == "usb"
        assert int(laptop.sh("df --output=size / | tail -1")) > 2.8 * (1 << 20)
        assert "via 10.0.2.2" in laptop.sh("ip route")
        assert "10.0.2.3" in laptop.sh("test -s /etc/resolv.conf; resolvectl dns")
        assert laptop.can_suspend() == (False, False)
        assert b"GNU GRUB" in console.read_bytes()
        check_that_timers_are_quieted(laptop)


def check_that_timers_are_quieted(laptop):
    unit = "/run/systemd/system/chore"
    timer = HostFile(f"{unit}.timer", b"[Timer]\nOnActiveSec=1d\n")
    sync_files(laptop.shell, [timer, HostFile(f"{unit}.service", b"[Service]\nExecStart=true\n")])
    laptop.sh("systemctl start chore.timer; systemd-run --unit=once --on-active=1d true")

    def states():
        return laptop.sh("systemctl is-active chore.timer once.timer").split()

    with quieted(laptop.shell, HostPaths()) as done:
        assert states() == ["inactive", "active"]
    assert (done["timers_stopped"], done["timers_left"]) == ("chore.timer", "once.timer")
    assert states() == ["active", "active"]
    abandoned = quieted(laptop.shell, HostPaths())
    abandoned.__enter__()
    laptop.shell.close()
    deadline = time.monotonic() + 120
    while states() != ["active", "active"]:
        assert time.monotonic() < deadline
        time.sleep(1)


def test_a_users_own_debian_is_prepared_deployed_and_measured(laptop, tmp_path):
    lab = laptop.lab
    laptop.declare()
    laptop.copy_image()
    with laptop.boot("ahci"):
        become_the_users_own(laptop, Lab(tmp_path / "ada"))
        first_boot = laptop.boot_id()
        assert laptop.can_suspend() == (True, True)

        hold = lab.host_state(HOST) / "power-hold"
        hold.write_text("a write failed")
        assert laptop.play("prepare").changed == 0
        hold.unlink()
        planned = laptop.play("prepare", check=True).log.read_text()
        for step in ("would install: flashrom nginx", "menu needs updating", "would reboot"):
            assert step in planned
        laptop.sh("mv /usr/sbin/update-grub /root")
        assert "has no GRUB" in laptop.play("prepare", status=1).failures[0].message
        laptop.sh("mv /root/update-grub /usr/sbin")
        assert laptop.sh("find /etc/default /etc/systemd -name 'smmlab.c*' ! -path '*resol*'") == ""
        assert laptop.boot_id() == first_boot

        laptop.play("converge")
        laptop.shell.close()
        assert laptop.boot_id() != first_boot
        assert "iomem=relaxed" in laptop.sh("cat /proc/cmdline").split()
        assert laptop.can_suspend() == (False, False)
        assert laptop.sh("command -v flashrom; ss --no-header -ltn sport 80").endswith("flashrom")
        assert laptop.play("converge").changed == 0

        (lab.experiments / "short.yml").write_text(EXPERIMENT)
        lab.run("run", "short")
        (stored,) = lab.results.glob("*/run.json")
        check_that_grub_passes_arguments_once(laptop)
    rows = {(row["valid"], row["emulated"], row["platform"][:3]) for row in lab.samples()}
    assert rows == {("true", "true", "vm/")}
    (setup,) = json.loads(stored.read_text())["setups"].values()
    assert "quieting" in setup["provenance"]
    # The firmware's manifest lists the files of coreboot that are patched for every board.
    said = stored.read_text().replace('"target": "src/mainboard/lenovo/x200/', "")
    assert not re.search(r"\bx200", said.lower())


def check_that_grub_passes_arguments_once(laptop):
    (laptop.lab.experiments / "boot.yml").write_text("""
        tool:
          command: grep --count ' pti=off nosmt$' /proc/cmdline
          metrics: {lines: {pattern: (.+), unit: 1, better: higher}}
        factors: {kernel_arguments: pti=off nosmt}
        baseline: pti=off nosmt
        repetitions: 1
    """)
    assert "1 valid samples" in laptop.lab.run("run", "boot").stdout
    laptop.shell.close()
    assert "pti" not in laptop.sh("cat /proc/cmdline")


def become_the_users_own(laptop, keys):
    """Another host key, a sudo user, no way in for the lab's key, and nothing prepared."""
    arguments = f'GRUB_CMDLINE_LINUX_DEFAULT="{FOR_EMULATION}"\n'
    files = [
        HostFile("/etc/ssh/ssh_host_ed25519_key", host_key(keys, HOST).private.read_bytes(), 0o600),
        HostFile("/home/ada/.ssh/authorized_keys", login_key(keys).public.encode()),
        HostFile("/etc/sudoers.d/ada", b"ada ALL=(ALL) NOPASSWD: ALL\n", 0o440),
        HostFile("/etc/default/grub.d/a.cfg", arguments.encode()),
        HostFile("/etc/apt/sources.list", b"deb [trusted=yes] file:/srv/debs ./\n"),
        *local_archive(keys.root / "debs", ["flashrom", "nginx", "nginx-common", *FOR_APT]),
    ]
    sync_files(laptop.shell, files)
    laptop.sh(f"""
        useradd ada; chown ada /home/ada; rm /root/.ssh/authorized_keys {" ".join(LAPTOP_FILES)}
        systemctl unmask nginx.service; dpkg --purge flashrom nginx nginx-common
        sed -i 's/ iomem=relaxed//' {GRUB_MENU}; rm -f /etc/apt/sources.list.d/*
        sed 's/ iomem=relaxed//' /proc/cmdline > /run/cmdline
        mount --bind /run/cmdline /proc/cmdline  # as good as a reboot, and minutes quicker
        systemctl restart ssh systemd-logind
    """)
    known_hosts = keys.host_state(HOST) / "known_hosts"
    options = f"-oHostKeyAlias={HOST} -oUserKnownHostsFile={known_hosts}"
    key = login_key(keys).private
    laptop.declare(
        f"ansible_user=ada ansible_private_key_file={key} ansible_ssh_common_args='{options}'"
    )
    laptop.shell.close()
    own = SshTarget(HOST, "127.0.0.1", laptop.port, "ada", str(key), arguments=options)
    laptop.shell = own.session(root=True)


def local_archive(folder, packages):
    """The guest can reach no mirror."""
    apt = PrivateApt(folder / "apt", source_lines(PINNED_RELEASE), folder / "log")
    apt.run("download", *packages, cwd=folder)
    index = ""
    for deb in folder.glob("*.deb"):
        index += subprocess.check_output(["dpkg-deb", "--field", deb], text=True)
        index += f"Filename: ./{deb.name}\nSize: {deb.stat().st_size}\nSHA256: {sha256_of(deb)}\n\n"
        yield HostFile(f"/srv/debs/{deb.name}", deb.read_bytes())
    yield HostFile("/srv/debs/Packages", index.encode())
