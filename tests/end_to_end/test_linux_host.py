"""Someone's own Debian server, on plain SeaBIOS, beside the lab's VM in one report."""

import html
import random
import struct
import subprocess
from contextlib import contextmanager

import pytest

from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from smmlab.firmware.guest_image import build_image
from smmlab.hosts.disk import personalised_copy
from smmlab.hosts.facts import read_facts
from smmlab.hosts.kinds import Linux
from smmlab.hosts.obstacles import mode_obstacles
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.network import lab_login
from smmlab.results.audits import Audit
from smmlab.results.inspections import read_inspections
from smmlab.results.store import read_runs
from tests.ansible.playbooks import play
from tests.ansible.test_linux_hosts import FOR_LAPTOPS
from tests.enclave.test_tpm_random import swtpm
from tests.labs import new_lab
from tests.provision.laptop.guest import free_port, wait_until_it_answers

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

SERIAL = "SN8812734"
EXPERIMENT = """\
tool: h2load
factors: {mode: [nginx, inprocess, process, smm, sealed]}
baseline: nginx
repetitions: 1
fixed: {concurrency: 1, size: 1KiB}
settings: {sample_seconds: 0.2}
"""
REBOOTING = """\
tool:
  command: echo value 7
  metrics: {value: {pattern: 'value (\\d+)', unit: 1/s, better: higher}}
factors: {kernel_arguments: [default, pti=off]}
baseline: default
repetitions: 1
"""
# Its own nginx has the port of mode process.
OWNERS_SETUP = """
echo 'server { listen 8443; return 200; }' >/etc/nginx/conf.d/own.conf
printf '[Timer]\\nOnActiveSec=1d\\n' >/etc/systemd/system/backup.timer
printf '[Service]\\nExecStart=true\\n' >/etc/systemd/system/backup.service
systemctl unmask nginx
systemctl start nginx backup.timer
"""
OWNERS_STATE = """
cat /proc/sys/kernel/random/boot_id
systemctl show --property=ActiveState,ActiveEnterTimestampMonotonic nginx backup.timer
find /etc /boot -xdev ! -type d ! -path '*smmlab*' ! -name 'passwd*' ! -name '*shadow*' \
  ! -name 'group*' ! -name .pwd.lock -printf '%p %s %m %l\\n' | sort
find /etc/default /etc/grub.d /etc/systemd/*.conf.d -name '*smmlab*' 2>/dev/null || true
"""
# TPM2_HierarchyChangeAuth, from no password to "pw".
SET_OWNERS_PASSWORD = struct.pack(
    ">HIIIIIHBHH2s", 0x8002, 31, 0x129, 0x40000001, 9, 0x40000009, 0, 0, 0, 2, b"pw"
)


@contextmanager
def own_server(folder):
    """Yields a shell on it, and its line for an inventory."""
    keys, image = Lab(folder), build_image("vm").path
    personalised_copy(image / "root.ext4", folder / "disk.img", keys, "box")
    # The servers' ports cannot be chosen, so it gets an address of its own.
    address, port = f"127.77.{random.randrange(256)}.{random.randrange(1, 255)}", free_port()
    ports = {22: port} | {mode.port: mode.port for mode in all_modes().values()}
    forwards = [f"hostfwd=tcp:{address}:{outside}-:{inside}" for inside, outside in ports.items()]
    options = {"HostName": address, "Port": port, **lab_login(keys, "box")}
    config = folder / "ssh_config"
    config.write_text("".join(f"{name} {value}\n" for name, value in options.items()))
    argv = ["qemu-system-x86_64", "-nodefaults", "-no-user-config", "-display", "none"]
    argv += ["-machine", "q35", "-accel", "tcg", "-cpu", "Penryn", "-m", "768"]
    argv += ["-smbios", f"type=1,manufacturer=Acme,product=Rack 9,serial={SERIAL}"]
    argv += ["-smbios", "type=0,version=smmlab-0123456789abcdef"]
    argv += ["-kernel", image / "vmlinuz", "-initrd", image / "initrd.img", "-append"]
    argv += ["root=/dev/vda rw rootfstype=ext4 console=ttyS0 cryptomgr.notests no_timer_check"]
    argv += ["-drive", "if=virtio,format=raw,cache=unsafe,file=disk.img", "-serial", "file:console"]
    argv += ["-netdev", ",".join(["user,id=net,restrict=on,ipv6=off", *forwards])]
    argv += ["-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"]
    argv += ["-chardev", "socket,id=swtpm,path=swtpm.sock", "-device", "tpm-tis,tpmdev=tpm"]
    argv += ["-tpmdev", "emulator,id=tpm,chardev=swtpm"]
    with (
        swtpm(folder, "--tpm2"),
        subprocess.Popen(argv, cwd=folder, stdin=subprocess.DEVNULL) as qemu,
        SshTarget("box", address, arguments=f"-F {config}").session(root=True) as shell,
    ):
        try:
            wait_until_it_answers(shell, qemu, folder / "console")
            yield shell, f"box ansible_host={address} ansible_ssh_common_args='-F {config}'"
        finally:
            qemu.terminate()
            (folder / "disk.img").unlink()


def test_an_ordinary_server_is_measured_beside_the_vm_and_left_as_it_was(tmp_path):
    with own_server(tmp_path) as (shell, line), new_lab(tmp_path / "lab") as lab:

        def sh(script):
            return shell.run(["sh", "-ec", script], timeout=300).check().stdout

        for_others = FOR_LAPTOPS.replace("all:vars", "others:vars")
        lab.inventory.write_text(
            f"[vm]\nvm1 server_modes=nginx,inprocess,smm power_boot_timeout=900\n"
            f"[linux]\n{line}\n[others]\nbox\n{for_others}"
        )
        lab.experiments.mkdir(exist_ok=True)
        (lab.experiments / "modes.yml").write_text(EXPERIMENT)
        (lab.experiments / "rebooting.yml").write_text(REBOOTING)
        sh(OWNERS_SETUP)
        before = sh(OWNERS_STATE)

        play(lab, "converge.yml", "run.yml", variables={"bench_experiments": ["modes"]})
        more = {"bench_experiments": ["rebooting"]}
        play(lab, "run.yml", "attest.yml", "audit.yml", "--limit=box", variables=more)

        assert sh(OWNERS_STATE) == before
        check_the_results(lab)
        check_that_a_tpm_with_a_password_is_left_alone(lab, shell)


def check_the_results(lab):
    outcomes, platforms = {}, {}
    for folder, run in read_runs(lab):
        platforms |= {setup.host: (setup.platform, setup.kind) for setup in run.setups.values()}
        for sample in folder.read_samples():
            (level,) = sample.factors.values()
            outcomes[sample.host, level] = sample.reason or sample.status
    assert outcomes["vm1", "smm"] == "valid"
    assert {level: said for (host, level), said in outcomes.items() if host == "box"} == {
        **dict.fromkeys(["nginx", "inprocess", "sealed", "default"], "valid"),
        "process": "another program on this host listens on port 8443",
        "smm": "this host is in the group linux, so it is never sent an SMI",
        "pti=off": "box is in the group linux, so it is never rebooted with other kernel arguments",
    }
    assert platforms["box"][0].startswith("vm/Acme Rack 9/")
    assert platforms["box"][1] == "emulated"
    ((_, audit),) = read_inspections(lab, Audit)
    searched = {each.vantage for each in audit.findings if each.found is not None}
    assert searched == {"server-memory"}
    page = html.unescape((lab.results / "report/index.html").read_text())
    assert "box (emulated)" in page
    assert "vm1 (emulated)" in page
    assert outcomes["box", "smm"] in page
    assert outcomes["box", "process"] in page
    stored = [path for path in lab.results.rglob("*") if path.is_file()]
    assert not [path for path in stored if SERIAL.encode() in path.read_bytes()]


def check_that_a_tpm_with_a_password_is_left_alone(lab, shell):
    send = "exec 3<>/dev/tpmrm0 && dd bs=31 count=1 iflag=fullblock >&3 && dd bs=64 count=1 <&3"
    assert shell.run(["sh", "-c", send], stdin=SET_OWNERS_PASSWORD).output[6:10] == bytes(4)
    found = mode_obstacles(Linux(lab, "box", "", shell, print, None), read_facts(shell))
    assert found["sealed"] == found["tpm"] == "this host's TPM has an owner's password"
