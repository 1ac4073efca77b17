"""The controller's end of smmlab-probe, and what else root can read on a host."""

import re
import secrets
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from smmlab.core.errors import LabError
from smmlab.core.modes import BIN_DIR
from smmlab.hosts.shell import Completed, Shell
from smmlab.security.audit.key_search import Piece

PROGRAM = f"{BIN_DIR}/smmlab-probe"
PAGE = 4096
RAM = "the kernel's RAM"
# A command's output is held in memory.
PORTION = 32 << 20
DUMP_SECONDS = 600
_RUN = struct.Struct("<QII")
_DATA, _ZEROS, _UNREADABLE, _DIGESTS = range(4)
DIGEST_SIZE = 8


def portions(span: range) -> Iterator[range]:
    return (range(at, min(at + PORTION, span.stop)) for at in span[::PORTION])


def parse_dump(dump: bytes, region: str) -> Iterator[Piece]:
    """The format is in instruments/probe/dump.h."""
    at = 0
    while at + _RUN.size <= len(dump):
        address, size, kind = _RUN.unpack_from(dump, at)
        at += _RUN.size
        if kind == _DATA:
            yield Piece(region, address, dump[at : at + size])
            at += size
        elif kind == _ZEROS:
            yield Piece(region, address, zero_bytes=size)
        elif kind == _UNREADABLE:
            yield Piece(region, address, unreadable_bytes=size)
        elif kind == _DIGESTS:
            end = at + size // PAGE * DIGEST_SIZE
            yield Piece(region, address, digests=dump[at:end])
            at = end
        else:
            raise LabError(f"the dump of {region} is damaged")
    if at != len(dump):
        raise LabError(f"the dump of {region} was cut short")


def secret_output(done: Completed) -> bytes:
    """Unlike `check`, this never quotes the output in its error."""
    Completed(done.argv, done.status, b"", done.stderr, done.timed_out).check()
    return done.output


def masked_output(shell: Shell, argv: Sequence[str], most_bytes: int) -> bytes:
    """The secret crosses the host's pipes and sshd under a one-time pad, and leaves no copy."""
    pad = secrets.token_bytes(most_bytes)
    masked = secret_output(shell.run(argv, stdin=pad))
    return bytes(a ^ b for a, b in zip(masked, pad, strict=False))


@dataclass(frozen=True)
class Probe:
    shell: Shell
    program: str = PROGRAM

    def process(self, pid: int, name: str) -> Iterator[Piece]:
        return self._dump(f"process {pid} ({name})", "process", pid)

    def ram(self, span: range) -> Iterator[Piece]:
        for part in portions(span):
            yield from self.scattered_ram([part])

    def scattered_ram(self, spans: Iterable[range]) -> Iterator[Piece]:
        """Together the spans must be no longer than PORTION."""
        return self._dump(RAM, "ram", *(n for span in spans for n in (span.start, len(span))))

    def ram_digests(self, span: range, salt: bytes) -> Iterator[Piece]:
        return self._dump(RAM, "digests", span.start, len(span), stdin=salt)

    def physical(self, span: range) -> Iterator[Piece]:
        for part in portions(span):
            yield from self._dump("the firmware's memory", "physical", part.start, len(part))

    def tseg(self, span: range, *, reopen: bool) -> Piece:
        runs = list(self._dump("TSEG", "smram" if reopen else "physical", span.start, len(span)))
        if any(run.unreadable_bytes for run in runs):
            raise LabError("the kernel refuses to map TSEG. Is iomem=relaxed in effect?")
        data = b"".join(run.data or bytes(run.zero_bytes) for run in runs)
        return Piece("TSEG", span.start, data, is_smram=True)

    def reopen(self) -> tuple[list[int], list[int]]:
        """SMRAMC and ESMRAMC, before and after a write that would open SMRAM."""
        values = self._numbers("reopen")
        return values[:2], values[2:]

    def word(self, address: int) -> int:
        return self._numbers("word", address)[0]

    def msr(self, number: int) -> int:
        return self._numbers("msr", number)[0]

    def secret_file(self, path: str) -> bytes:
        return masked_output(self.shell, [self.program, "masked", path], PAGE)

    def pci_config(self, device: str) -> bytes:
        path = f"/sys/bus/pci/devices/0000:{device}/config"
        config = self.shell.run(["head", "--bytes=256", path]).check().output
        if len(config) != 256:
            raise LabError(f"only {len(config)} bytes of {path} can be read")
        return config

    def memory_map(self) -> list[tuple[range, str]]:
        """The top level of /proc/iomem."""
        listing = self.shell.run(["cat", "/proc/iomem"]).check().stdout
        lines = re.findall(r"^(\w+)-(\w+) : (.*)$", listing, re.M)
        return [(range(int(first, 16), int(last, 16) + 1), name) for first, last, name in lines]

    def _numbers(self, *arguments: object) -> list[int]:
        printed = self.shell.run([self.program, *map(str, arguments)]).check().stdout
        return [int(number, 16) for number in printed.split()]

    def _dump(self, region: str, *arguments: object, stdin: bytes = b"") -> Iterator[Piece]:
        argv = [self.program, *map(str, arguments)]
        done = self.shell.run(argv, stdin=stdin, timeout=DUMP_SECONDS)
        return parse_dump(secret_output(done), region)
