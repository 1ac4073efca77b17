"""A made-up laptop that answers the audit's commands. Its registers follow coreboot's source."""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

from smmlab.core.places import Lab
from smmlab.hosts import kinds
from smmlab.hosts.facts import parse_facts
from smmlab.hosts.shell import Completed
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.probe import PROGRAM, Probe

LAB_FIRMWARE = "CBET4000 smmlab-0123456789abcdef"
RCBA = 0xFED1C000


def config(registers):
    space = bytearray(256)
    for offset, value in registers.items():
        size = max(1, (value.bit_length() + 7) // 8)
        space[offset : offset + size] = value.to_bytes(size, "little")
    return bytes(space)


LOCKED = {0x9D: 0x1A, 0x9E: 0x3B}
X200 = {0: 0x2A408086, 0x52: 0x0350, 0xB0: 0xC000, **LOCKED}
T60 = {0: 0x27A08086, 0x54: 0x19, 0x9C: 0x88, **LOCKED}
# What flash_lock.c leaves in the root complex of an ICH7 and of an ICH9.
FLASH_LOCK = {0x3020: 0x8000, 0x3074: 0x00020404, 0x3080: 0x80FFF000, 0x3410: 1}
FLASH_LOCK |= {0x3804: 0x8000, 0x3894: 0x00020404, 0x3874: 0x9FFF0000}


@dataclass
class Laptop:
    bridge: dict
    firmware: str = LAB_FIRMWARE
    bios_control: int = 0
    power_control: int = 0x10
    words: dict = field(default_factory=FLASH_LOCK.copy)
    msrs: dict = field(default_factory=lambda: {0xFE: 0x508})
    cpus: list = field(default_factory=list)
    model: int = 23
    tseg_fill: bytes | None = b"\xff\xff"
    lab: Lab = field(default_factory=lambda: Lab(Path("/nonexistent")))
    asked: list = field(default_factory=list)

    def audited(self):
        facts = parse_facts(f"/sys/class/dmi/id/bios_version:{self.firmware}", "x86_64")
        return AuditedHost(
            kinds.Laptop(self.lab, "laptop", "", self, print, None), facts, Probe(self), []
        )

    def run(self, argv, **_):
        self.asked.append(argv)
        try:
            return Completed(tuple(argv), 0, self._answer(*argv), "")
        except KeyError:
            return Completed(tuple(argv), 2, b"", "Input/output error")

    def _answer(self, program, verb, *operands):
        if program == "head":
            devices = {
                "00.0": self.bridge,
                "02.0": {0x5C: 0x87800000},
                "1f.0": {0xA0: self.power_control, 0xDC: self.bios_control, 0xF0: RCBA | 1},
            }
            return config(devices[operands[0][-11:-7]])
        if verb == "smrr":
            return json.dumps(self.cpus).encode()
        if program != PROGRAM:
            cpu = b"cpu family\t: 6\nmodel\t\t: %d\n" % self.model
            return {"modprobe": b"", "grep": cpu}[program]
        numbers = [int(operand) for operand in operands]
        if verb == "physical" and self.tseg_fill:
            return struct.pack("<QII", *numbers, 0) + self.tseg_fill * (numbers[1] // 2)
        if verb == "physical":
            return struct.pack("<QII", *numbers, 2)
        if verb == "reopen":
            return b"0x1a 0x3b 0x1a 0x3b\n"
        value = self.msrs[numbers[0]] if verb == "msr" else self.words.get(numbers[0] - RCBA, 0)
        return f"{value:#x}\n".encode()
