"""A lab whose every stored file is whole, and whose VM is a stand-in for QEMU."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from smmlab.core.files import write_atomically, write_json
from smmlab.hosts.keys import host_key, login_key
from smmlab.hosts.kinds import Vm
from smmlab.hosts.shell import Session
from smmlab.hosts.vm.machine import CHIP_SIZE, Machine
from smmlab.hosts.vm.network import reserve_ports
from smmlab.hosts.vm.placement import Placement, write_placement
from smmlab.power.settings import PowerSettings
from smmlab.power.switch import Switch
from smmlab.provision.deploy.authority import Authority, stored_key
from smmlab.provision.deploy.key_history import KeyOrigin, note_key
from smmlab.provision.flash.record import Journal
from smmlab.results.lab_id import own_id

BUILD = "0123456789abcdef"


def definition(**changes):
    usual = {"cpu": "core2duo", "cpus": 2, "memory_mib": 256, "accelerator": "tcg"}
    return Machine(**{**usual, "guest_ports": [443], "image": "vm", "keys": [], **changes})


def fill(lab, host="vm1"):
    folder = lab.host_state(host)
    own_id(lab)
    login_key(lab)
    host_key(lab, host)
    Authority(lab)
    note_key(lab, "0" * 64, KeyOrigin(host=host, boot_id=None))
    write_json(folder / "flashed-roms.json", [{"build_id": BUILD, "measurements": {}}])
    Journal(lab, host).update(booted_build=BUILD)
    write_placement(lab, host, Placement())
    with Session("here") as shell:
        reserve_ports(lab, host, [22, 443], shell)
    pin = stored_key(lab).public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    write_json(lab.firmware / "q35" / "manifest.json", {"build_id": BUILD, "board": "q35"})
    files = {
        "vm.json": definition(tpm=True).model_dump_json(),
        "attestation-key.pem": pin,
        "started": "",
        "qemu.pid": "4711\n",
        "swtpm.pid": "4712\n",
        "chip.bin": b"\xff" * CHIP_SIZE,
        "vmlinuz": b"kernel" * 1000,
        "initrd.img": b"modules" * 1000,
        "tpm2-00.permall": bytes.fromhex("0201000a0000") + (100).to_bytes(4) + b"s" * 90,
    }
    for name, content in files.items():
        write_atomically(folder / name, content, durably=False)
    script = "sha256sum vmlinuz initrd.img >kernel.sha256 && /sbin/mkfs.ext2 -q disk.img 256k"
    subprocess.run(["sh", "-c", script], cwd=folder, check=True, capture_output=True)
    return lab


@contextmanager
def holding_open(path, program, folder):
    """A process of that name which has the file open, as QEMU has its pid file."""
    binary = shutil.copy(shutil.which("sleep"), folder / program)
    with path.open() as held, subprocess.Popen([binary, "600"], stdin=held) as process:
        path.write_text(f"{process.pid}\n")
        try:
            yield process
        finally:
            process.kill()


def switch_of(lab, launcher=("false",), said=None):
    say = print if said is None else said.append
    host = Vm(lab, "vm1", "vm1", Session("vm1", launcher), say, None)
    settings = {"power_driver": "qemu", "power_boot_timeout": 1}
    return Switch(host, PowerSettings.model_validate(settings))


def put_on_path(monkeypatch, folder, name, script):
    write_atomically(folder / "bin" / name, f"#!/bin/sh\n{script}\n", 0o755, durably=False)
    monkeypatch.setenv("PATH", f"{folder / 'bin'}:{os.environ['PATH']}")
