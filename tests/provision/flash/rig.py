"""A lab with simulated laptops, whose chips the real roles write."""

import json
import shlex
import subprocess
from pathlib import Path

from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.firmware.rom.image import Image
from smmlab.provision.flash.vm_self_test import pass_record
from tests.provision.flash import roms

CHIPS = {2: "VARIABLE_SIZE,size=2097152", 4: "SST25VF032B", 8: "MX25L6436", 16: "W25Q128FV"}
# The lab starts each command through timeout, so this is where the enclave is stood in for.
TIMEOUT = """case $4 in */smmlab-ctl) exec grep . {folder}/enclave ;; esac
exec /usr/bin/timeout "$@"
"""


class Laptop:
    def __init__(self, lab, name="laptop", board="x200", contents=None, on=False, **spec):
        self.lab, self.name, self.board = lab, name, board
        self.folder = lab.root.parent / f"simulated-{name}"
        self.original = contents or roms.vendor(board, 8 if board == "x200" else 2)
        mib = len(self.original) // roms.MIB
        defaults = {"chip": CHIPS[mib], "product": f"ThinkPad {board.upper()}", "cpu_flags": "lm"}
        defaults |= {"graphics": "0x8086", "kernel_arguments": "quiet iomem=relaxed"}
        (self.folder / "bin").mkdir(parents=True)
        (self.folder / "spec.json").write_text(json.dumps(defaults | spec))
        (self.folder / "chip.bin").write_bytes(self.original)
        (self.folder / "power").write_text("off")
        machine = ["/usr/bin/python3", "-IS", Path(__file__).with_name("machine.py"), self.folder]
        call = shlex.join(map(str, machine))
        for verb in ("on", "off", "status", "ssh", "flashrom"):
            self._script(verb, f'exec {call} {verb} "$@"')
        self._script("systemctl", f"case $1 in poweroff) {call} off ;; reboot) {call} on ;; esac")
        self._script("timeout", TIMEOUT.format(folder=self.folder))
        self.variables = {
            "ansible_host": "127.0.0.1",
            "ansible_ssh_executable": self.folder / "bin/ssh",
            "firmware_source": "coreboot",
            "flash_programmer": "dummy",
            "flash_tool": self.folder / "bin/flashrom",
            "flash_chip": "MX25L6405D" if mib == 8 else "",
            "power_boot_timeout": 0.1,
            "power_shutdown_timeout": 0.1,
        }
        if on:
            self.press("on")
        (self.folder / "events").write_text("")

    def _script(self, name, body):
        path = self.folder / "bin" / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def switched(self, **variables):
        """On a switched socket, with a programmer that stays wired."""
        commands = {f"power_{v}_command": self.folder / "bin" / v for v in ("on", "off", "status")}
        return self.set(power_driver="command", **{"flash_wired": True, **commands, **variables})

    def set(self, **variables):
        self.variables |= variables
        list_in_inventory(self)
        return self

    def press(self, verb):
        subprocess.run([self.folder / "bin" / verb], check=True)

    def inject(self, action, *faults):
        (self.folder / f"faults-{action}").write_text(json.dumps(faults))

    def rom_file(self, rom):
        path = self.folder / "user.rom"
        path.write_bytes(rom)
        if roms.UNTRIED_ENCLAVE not in rom:  # no VM could try a made-up ROM
            write_atomically(pass_record(Lab(self.lab.root), Image(rom)), "passed\n", durably=False)
        return path

    def flash(self, rom, *arguments, status=0):
        done = self.lab.run("flash", "--rom", self.rom_file(rom), *arguments, status=status)
        self.assert_nothing_is_lost()
        return done.stdout + done.stderr

    def assert_nothing_is_lost(self):
        assert self.original in [self.chip, *self.backups]
        assert not {"up", "hung"} & {e.split()[-1] for e in self.events if "by clip" in e}

    @property
    def chip(self):
        return (self.folder / "chip.bin").read_bytes()

    @property
    def power(self):
        return (self.folder / "power").read_text()

    @property
    def events(self):
        return (self.folder / "events").read_text().splitlines()

    @property
    def writes(self):
        return sum(event.startswith("write") for event in self.events)

    @property
    def backups(self):
        return [path.read_bytes() for path in sorted(self.lab.backups.glob(f"{self.name}/*.rom"))]


def list_in_inventory(*laptops):
    lines = []
    for laptop in laptops:
        pairs = (f"{name}={shlex.quote(str(value))}" for name, value in laptop.variables.items())
        lines += [f"[{laptop.board}]", " ".join([laptop.name, *pairs])]
    laptops[0].lab.inventory.write_text("\n".join(lines) + "\n")
