"""Runs in a lab's VM. Sends each enrolment on its command line, and prints the statuses."""

import ctypes
import json
import mmap
import os
import struct
import sys
import time
from pathlib import Path

MAGIC, ENROL, RESPONSE = 0x4C4D4D53, 16, 1040

if Path("/sys/class/dmi/id/sys_vendor").read_text().strip() not in ("QEMU", "Emulation"):
    sys.exit("this is not a VM")
page = mmap.mmap(os.open("/dev/mem", os.O_RDWR), 4096, offset=int(sys.argv[1], 16))
if ctypes.CDLL(None).ioperm(0xB2, 1, 1):
    sys.exit("cannot use port 0xB2")
code = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write(bytes.fromhex("b05a e6b2 c3"))  # mov $0x5a, %al; out %al, $0xb2; ret
raise_smi = ctypes.CFUNCTYPE(None)(ctypes.addressof(ctypes.c_char.from_buffer(code)))
for ranges in json.loads(sys.argv[2]):
    sequence = struct.pack("<I", int.from_bytes(page[RESPONSE : RESPONSE + 4], "little") + 1)
    page[4:96] = struct.pack("<IHHI10Q", MAGIC, 1, ENROL, 0, *ranges)
    page[:4] = sequence
    while page[RESPONSE : RESPONSE + 4] != sequence:
        raise_smi()
        time.sleep(0.01)
    print(page[RESPONSE + 6])
