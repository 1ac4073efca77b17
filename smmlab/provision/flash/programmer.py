"""flashrom or flashprog, on the machine that is wired to the chip."""

import gzip
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from smmlab.core.errors import HostLostError, LabError
from smmlab.firmware.rom.image import Image
from smmlab.hosts.shell import Completed, Shell
from smmlab.provision.flash import tool_output
from smmlab.provision.flash.tool_output import excerpt

_READ_SECONDS = 1800  # 16 MiB through a slow clip
_WRITE_SECONDS = 3600
_SILENCE_SECONDS = 600
_LOCK = "flash/lock"
_MACRONIX_OPTION = "--workaround-mx"
_DETACHED = (
    'exec </dev/null >/dev/null 2>&1; "$@" >flash/write.log 2>&1; echo $? >flash/write.status'
)
# The makers of SPI chips agree on these bits of the status register.
_BLOCK_PROTECT_BITS = 0x3C
_STATUS_LOCK_BIT = 0x80


class UnknownProtectionError(LabError):
    """The tool can tell nothing of a chip's write protection."""


@dataclass(frozen=True)
class Chip:
    name: str
    size: int
    chipset_locks: list[str]


@dataclass
class Programmer:
    shell: Shell
    folder: str  # flashrom's working directory; our files are in flash/ below it
    tool: str
    spec: str
    chip: str  # `identify` replaces a name that this tool does not know with the tool's own
    options: tuple[str, ...] = ()  # `identify` adds those that suit the chip

    @property
    def is_internal(self) -> bool:
        return self.spec.partition(":")[0] == "internal"

    def identify(self) -> Chip:
        self._wait_until_idle()
        # Libreboot's flashprog has an option that steadies a Macronix chip under a clip.
        if self.chip.startswith("MX25") and not self.is_internal:
            _, usage = self._call([self.tool, "--help"])
            self.options = (_MACRONIX_OPTION,) if _MACRONIX_OPTION in usage else ()
        status, said = self._probe()
        if self.chip and "Error: Unknown chip" in said:
            self.chip = self._own_name_for_chip()
            status, said = self._probe()
        if len(names := tool_output.chip_names(said)) > 1:
            raise LabError(f"several chip definitions match. {_choose_from(names)}")
        sizes = tool_output.chip_sizes(said)
        if 0 in sizes.values():
            raise _unrecognised(said)
        if status != 0 or not sizes:
            named = f", and that flash_chip={self.chip} is right" if self.chip else ""
            raise LabError(f"no chip was found. Check the clip and wiring{named}:\n{excerpt(said)}")
        ((name, size),) = sizes.items()
        return Chip(name, size, tool_output.chipset_locks(said))

    def protection(self) -> str | None:
        """The chip's own write protection, if it has one that the tool could not lift.

        Raises UnknownProtectionError, so None means that it was seen to have none.
        """
        _, probed = self._call(self._command("-V"))
        if tool_output.is_flashprog(probed):
            _, said = self._call([self.tool, "wp", "status", *self._target()])
        else:
            _, said = self._call(self._command("--wp-status"))
        if decoded := tool_output.protected_range(said):
            extent, mode = decoded
            state = f"{extent}, mode {mode}"
            covered, locked = "(none)" not in extent, mode != "disabled"
        elif (register := tool_output.status_register(probed)) is not None:
            state = f"status register {register:#04x}"
            covered = bool(register & _BLOCK_PROTECT_BITS)
            locked = bool(register & _STATUS_LOCK_BIT)
        else:
            raise UnknownProtectionError(f"{self.tool} cannot read this chip's write protection")
        if not covered:
            return None
        if locked:
            return state
        # Many chips power up protected. The tool lifts that for a read too, or says that it cannot.
        failure = tool_output.unlock_failure(self._read_to_file())
        return f"{state}: {failure}" if failure else None

    def read(self) -> Image:
        """Always the whole chip: reading by region fills the rest with zeros."""
        self._read_to_file()
        packed = self._run(["gzip", "-1c", "flash/read.bin"], 600).check().output
        return Image(gzip.decompress(packed))

    def stage(self, image: Image) -> None:
        """Put the image beside the programmer, where the write needs the controller no more."""
        self._wait_until_idle()
        self._run(["rm", "-f", "flash/image.rom", "flash/write.status", "flash/write.log"]).check()
        unpack = ["sh", "-c", "gzip -d >flash/image.rom"]
        self._run(unpack, 600, stdin=gzip.compress(image.data, 1)).check()
        if self._run(["sha256sum", "flash/image.rom"]).stdout[:64] != image.sha256:
            raise LabError("the ROM was damaged on its way to the programmer's machine")

    def write_staged(self) -> str | None:
        """Returns flashrom's complaint, if any. The write outlives this process and its shell."""
        detached = ["setsid", "--fork", "sh", "-c", _DETACHED, "sh"]
        # The write inherits the lock, and so holds it until it ends.
        with suppress(HostLostError):
            self._run(["flock", _LOCK, *detached, *self._command("-w", "flash/image.rom")])
        self._wait_until_idle()
        status = self._run(["cat", "flash/write.status"]).stdout.strip()
        if status == "0":
            return None
        outcome = f"ended with status {status}" if status else "did not finish"
        return f"{self.tool} {outcome}:\n{excerpt(self._run(['cat', 'flash/write.log']).stdout)}"

    def _probe(self) -> tuple[int, str]:
        # Some of a chipset's locks are printed only with -V.
        status, said = self._call(self._command("-V") if self.is_internal else self._command())
        if self.is_internal and tool_output.is_flashrom_1_5_0(said):
            raise LabError(
                "flashrom 1.5.0 can stop halfway through a write on this chipset. "
                "Install another version on the laptop, or use a clip"
            )
        return status, said

    def _own_name_for_chip(self) -> str:
        """Versions join and split their definitions, and two machines may have two versions."""
        _, said = replace(self, chip="")._probe()
        if 0 in tool_output.chip_sizes(said).values():
            raise _unrecognised(said)
        if not (names := tool_output.chip_names(said)):
            raise LabError(f"no chip was found. Check the clip and wiring:\n{excerpt(said)}")
        if name := tool_output.definition_for(self.chip, names):
            return name
        raise LabError(f"the chip is not flash_chip={self.chip}. {_choose_from(names)}")

    def _read_to_file(self) -> str:
        """Returns what the tool said."""
        self._run(["rm", "-f", "flash/read.bin"]).check()
        # A read outlives a lost connection too, and must not share the bus with what comes next.
        read = ["flock", _LOCK, *self._command("-r", "flash/read.bin")]
        status, said = self._call(read, _READ_SECONDS)
        if status != 0:
            raise LabError(f"the chip could not be read:\n{excerpt(said)}")
        return said

    def _wait_until_idle(self) -> None:
        """A read or write may be under way, ours or that of a command that was killed."""
        heard = started = time.monotonic()
        while True:
            try:
                wait = self._run(["flock", "--wait=20", "--conflict-exit-code=75", _LOCK, "true"])
                if wait.status != 75:
                    wait.check()
                    return
                heard = time.monotonic()
            except HostLostError:
                if time.monotonic() - heard > _SILENCE_SECONDS:
                    raise
                time.sleep(1)
            if time.monotonic() - started > _WRITE_SECONDS:
                raise LabError(f"{self.tool} is still writing after an hour, and was left running")

    def _command(self, *action: str) -> list[str]:
        return [self.tool, *self._target(), *self.options, *action]

    def _target(self) -> list[str]:
        return ["-p", self.spec, *(["-c", self.chip] if self.chip else [])]

    def _call(self, argv: list[str], timeout: float = 120) -> tuple[int, str]:
        done = self._run(argv, timeout)
        return done.status, done.stdout + done.stderr

    def _run(self, argv: list[str], timeout: float = 120, stdin: bytes = b"") -> Completed:
        return self.shell.run(
            ["env", f"--chdir={self.folder}", *argv], stdin=stdin, timeout=timeout
        )


def _choose_from(names: list[str]) -> str:
    listing = "\n".join(f"  {name}" for name in names)
    return f"Read the marking on the chip, and set flash_chip to its entry among these:\n{listing}"


def _unrecognised(said: str) -> LabError:
    return LabError(f"no chip was recognised. Reseat the clip, or lower spispeed:\n{excerpt(said)}")
