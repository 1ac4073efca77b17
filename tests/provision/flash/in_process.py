"""Laptops in memory, under the real Flasher, routes, power switch, record and backups.

Only the programmer, the power driver and the laptop's shell are stood in for. Each thing that the
lab does to them or to its own files is a step, at which a test can make it fail or be killed.
"""

import json
import os
import tempfile
import uuid
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from smmlab.core import files
from smmlab.core.boards import find_board
from smmlab.core.errors import HostLostError, LabError
from smmlab.firmware.rom.image import Image
from smmlab.hosts import kinds
from smmlab.hosts.shell import Completed
from smmlab.power import switch
from smmlab.power.drivers import PowerDriver
from smmlab.power.settings import PowerSettings
from smmlab.provision.flash import backups, confirm, flasher, record, routes
from smmlab.provision.flash.programmer import Chip
from smmlab.provision.flash.settings import FlashSettings
from tests.provision.flash import roms

# The smallest chips that the made-up images fit.
MIB = {"t60": 1, "x200": 4}


def vendor(serial="a", board="t60"):
    rom = roms.vendor(board, MIB[board], mac=f"00:1f:16:00:00:{ord(serial):02x}")
    return rom.replace(b"own code", serial.encode() * 8)


def build(digit, board="t60", payload=b"boots", **options):
    identity = f"build_id={str(digit) * 16}\nenclave_hash={'e' * 64}\n".encode()
    content = {"smmlab": identity, "fallback/payload": payload}
    return roms.coreboot(board, MIB[board], files=content, **options)


class Killed(BaseException):
    """The controller is gone, and with it any write that it was making."""


class Bench:
    """A lab with one clip."""

    def __init__(self, lab, patch):
        self.lab, self.laptops, self.clip_on = lab, {}, None
        self.steps, self.said = [], []
        self.before_step = lambda name: None
        patch.setattr(os, "fsync", lambda _: None)  # it would take most of the time
        write = files.write_atomically
        patch.setattr(record, "write_atomically", self._as_step("record", write))
        patch.setattr(switch, "write_atomically", self._as_step("hold", write))
        patch.setattr(switch.Switch, "release", self._as_step("release", switch.Switch.release))
        patch.setattr(backups, "_write_new", self._as_step("back up", backups._write_new))
        patch.setattr(routes.Route, "_programmer", lambda route: Programmer(self, route))
        patch.setattr(flasher, "require_self_test", lambda *_, **__: None)
        patch.setattr(confirm, "ensure_packages", lambda *_: None)
        patch.setattr(confirm, "sync_files", lambda *_: None)
        program = lab.root.parent / "smmlab-ctl"
        program.touch()
        patch.setattr(confirm, "build_server", lambda _: SimpleNamespace(path=program.parent))

    def add(self, name, contents, board="t60", *, on=True, **settings):
        self.laptops[name] = Laptop(self, name, contents, board, on, settings)
        self.clip_on = self.clip_on or self.laptops[name]
        return self.laptops[name]

    def step(self, name, error=LabError):
        self.steps.append(name)
        if self.before_step(name):
            raise error(f"{name} was made to fail")

    def _as_step(self, name, action):
        def stepped(*arguments):
            self.step(name, partial(OSError, 28))
            return action(*arguments)

        return stepped


class Laptop:
    def __init__(self, bench, name, contents, board, on, settings):
        self.bench, self.name, self.settings = bench, name, settings
        self.board = find_board(board).model_copy(update={"sizes_mib": [MIB[board]]})
        self.chip = self.original = contents
        self.half_written, self.writes, self.write_faults = False, 0, []
        self.on_power_on = lambda: None
        self.prompt = SimpleNamespace(is_interactive=False)
        self.power = "off"
        if on:
            self.turn_on()

    def turn_on(self):
        assert not self.half_written, "turned on with a half-written chip"
        self.running, self.boot_id = Image(self.chip), uuid.uuid4()
        starts = self.running.has_reset_vector and b"never boots" not in self.chip
        self.power = "up" if starts else "hung"
        self.on_power_on()

    def turn_off(self):
        assert not (self.half_written and self.power == "up"), "lost the system that could mend it"
        self.power = "off"

    def flash(self, rom, **settings):
        """As the action plugin does for `up`."""
        command, image = self._flasher(settings), Image(rom)
        with tempfile.TemporaryDirectory() as clips:
            done = command.skip_if_current(image, own=False, may_boot=True)
            return done or command.flash(image, libreboot=False, clips=Path(clips))

    def restore(self, name="", *, rescue=False, **settings):
        return self._flasher(settings).restore(name, rescue=rescue, preview=False)

    @property
    def record(self):
        return record.Journal(self.bench.lab, self.name).record

    @property
    def backups(self):
        return [
            path.read_bytes() for path in backups.backups_in(self.bench.lab.backups / self.name)
        ]

    @property
    def second_copies(self):
        return backups.backups_in(backups.second_copies(self.bench.lab) / self.name)

    def _flasher(self, settings):
        bench = self.bench
        host = kinds.Laptop(bench.lab, self.name, "", Shell(self), bench.said.append, self.prompt)
        power = {"power_driver": "manual", "power_exclusive": False, "power_wol_mac": ""}
        power |= {"power_boot_timeout": 1e-9, "power_shutdown_timeout": 1e-9}
        power_switch = switch.Switch(host, PowerSettings(**power))
        power_switch.driver = Socket(host, power_switch.settings)
        chosen = {"flash_programmer": "clip", "flash_chip": "", "flash_rescue_host": "pi"}
        chosen |= {"flash_wired": True, "flash_yes": True, **self.settings, **settings}
        chosen["flash_host"] = self.name if chosen["flash_programmer"] == "internal" else "pi"
        flash = FlashSettings(**chosen)
        return flasher.Flasher(power_switch, self.board, flash, lambda n: SimpleNamespace(name=n))


class Socket(PowerDriver):
    def turn_on(self):
        self.host.shell.laptop.bench.step("power on")
        self.host.shell.laptop.turn_on()

    def turn_off(self):
        self.host.shell.laptop.bench.step("power off")
        self.host.shell.laptop.turn_off()

    def is_on(self):
        return self.host.shell.laptop.power != "off"


class Shell:
    def __init__(self, laptop):
        self.laptop, self.name = laptop, laptop.name

    def close(self):
        pass

    def run(self, argv, **_):
        laptop = self.laptop
        if laptop.power != "up":
            raise HostLostError("no route to host")
        answer = None
        match list(argv):
            case ["grep", "--recursive", *_]:
                answer = self._facts()
            case ["uname", "-m"]:
                answer = "x86_64"
            case ["systemctl", "poweroff"]:
                laptop.bench.step("shut down")
                laptop.turn_off()
                answer = ""
            case ["systemctl", "reboot"]:
                laptop.bench.step("shut down")
                laptop.turn_on()
                answer = ""
            case [_, "info", "--mode", "smm"]:
                laptop.bench.step("ask the enclave", HostLostError)
                if b"mute enclave" not in laptop.running.data:
                    answer = json.dumps({"source_hash": laptop.running.enclave_hash})
        return Completed(tuple(argv), int(answer is None), (answer or "").encode(), "")

    def _facts(self):
        laptop, firmware = self.laptop, self.laptop.running
        version = f"smmlab-{firmware.build_id}" if firmware.build_id else "other"
        lines = [
            f"/sys/class/dmi/id/bios_vendor:{'coreboot' if firmware.is_coreboot else 'LENOVO'}",
            f"/sys/class/dmi/id/bios_version:{version}",
            f"/sys/class/dmi/id/product_version:{laptop.board.title}",
            f"/proc/sys/kernel/random/boot_id:{laptop.boot_id}",
            "/proc/cmdline:iomem=relaxed",
            "/proc/cpuinfo:flags: lm",
            "/etc/os-release:ID=debian",
            "/etc/os-release:VERSION_CODENAME=bookworm",
        ]
        return "\n".join(lines)


class Programmer:
    """A laptop's `write_faults` say how many blocks each of its next writes leaves wrong."""

    def __init__(self, bench, route):
        self.bench, self.route, self.staged = bench, route, None

    def identify(self):
        self.bench.step("identify")
        laptop = self._laptop()
        locked = self.route.internal and laptop.running.locks_flash
        return Chip("a chip", len(laptop.chip), ["PR0 is read-only."] if locked else [])

    def protection(self):
        self.bench.step("ask for protection")

    def read(self):
        self.bench.step("read")
        return Image(self._laptop().chip)

    def stage(self, image):
        self.bench.step("stage")
        self.staged = image.data

    def write_staged(self):
        laptop, rom = self._laptop(), self.staged
        self.bench.step("start the write")
        if not laptop.writes and not Image(laptop.original).is_blank:
            assert laptop.original in laptop.backups, "written with no backup"
            assert laptop.second_copies or Image(laptop.original).build_id, "no second copy"
        laptop.writes += 1
        middle = 0x11400  # among coreboot's files
        laptop.chip = rom[:middle] + b"\0" * 4096 + laptop.chip[middle + 4096 :]
        laptop.half_written = True
        try:
            self.bench.step("finish the write")
        except LabError as error:
            return str(error)
        wrong = 4096 * (laptop.write_faults.pop(0) if laptop.write_faults else 0)
        laptop.chip, laptop.half_written = (
            rom[:middle] + b"\0" * wrong + rom[middle + wrong :],
            wrong,
        )
        return "FAILED at 0x11400" if wrong else None

    def _laptop(self):
        if self.route.internal:
            laptop = self.bench.laptops[self.route.host.name]
            assert laptop.power == "up"
            return laptop
        # A programmer that is named for a laptop is wired to it.
        laptop = self.bench.laptops.get(self.route.spec, self.bench.clip_on)
        assert laptop.power == "off", "a clip on a powered laptop"
        return laptop
