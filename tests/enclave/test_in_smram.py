"""The real ROM with no kernel, and its DRAM in a file where bits can be flipped behind the lock."""

import mmap
import random
import re
import struct
import subprocess
import time
from contextlib import contextmanager

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from smmlab.core.boards import find_board
from smmlab.firmware.coreboot import build_coreboot

DRAM_SIZE = 64 << 20
MAGIC, RESPONSE, RESULT = 0x4C4D4D53, 1040, 1056
INFO, PUBLIC_KEY, SIGN = 2, 3, 4
OK, TAMPERED = 0, 9
# mov $0x5a, %al; out %al, $0xb2; sti; hlt; and again: an SMI at each tick of the timer.
BOOT_SECTOR = bytes.fromhex("b05a e6b2 fb f4 ebf8").ljust(510, b"\0") + b"\x55\xaa"
# The start of the self-test's key, among the handler's constants.
A_CONSTANT = bytes.fromhex("c9afa9d845ba7516")


def wait_for(look):
    deadline = time.monotonic() + 120
    while not (found := look()):
        assert time.monotonic() < deadline, "the VM is stuck"
        time.sleep(0.02)
    return found


class Machine:
    def __init__(self, dram, slot):
        self.dram, self.slot = dram, slot
        assert self.call(PUBLIC_KEY) == OK
        point = dram[slot + RESULT : slot + RESULT + 65]
        assert self.call(SIGN, 1) == OK
        # SMRAM is the top of DRAM, and the scalar lies just before its public half.
        self.scalar_at = dram.rfind(point) - 32
        self.scalar = dram[self.scalar_at : self.scalar_at + 32]
        private = ec.derive_private_key(int.from_bytes(self.scalar), ec.SECP256R1())
        self.public = private.public_key()
        assert self.public.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint) == point

    def call(self, operation, count=0):
        dram, slot = self.dram, self.slot
        sequence = bytes([dram[slot] + 1])
        dram[slot + 4 : slot + 16] = struct.pack("<IHHI", MAGIC, 1, operation, count)
        dram[slot : slot + 1] = sequence
        wait_for(lambda: dram[slot + RESPONSE] == sequence[0])
        return struct.unpack_from("<H", dram, slot + RESPONSE + 6)[0]

    def copies_of_the_key(self):
        return sum(self.dram[:].count(form) for form in (self.scalar, self.scalar[::-1]))


def rom(word_bits):
    return build_coreboot(find_board("q35"), 8, word_bits=word_bits).path / "coreboot.rom"


@contextmanager
def booted(folder, word_bits=64, cpu="core2duo", more=""):
    folder.mkdir()
    (folder / "disk").write_bytes(BOOT_SECTOR.ljust(1 << 20, b"\0"))
    (folder / "console").touch()
    (folder / "rom").symlink_to(rom(word_bits))
    options = f"""
        -nodefaults -no-user-config -display none -serial file:console -accel tcg -cpu {cpu}
        -machine q35,smm=on,memory-backend=dram
        -object memory-backend-file,id=dram,mem-path=dram,size={DRAM_SIZE},share=on
        -drive if=pflash,format=raw,readonly=on,file=rom -drive if=virtio,format=raw,file=disk
        {more}
    """
    with subprocess.Popen(["qemu-system-x86_64", *options.split()], cwd=folder) as qemu:
        try:
            console = (folder / "console").read_bytes
            said = wait_for(lambda: re.search(rb"smmlab: enclave (.*)\n", console()))[1].decode()
            assert said.startswith("ready"), said
            address = re.search(r"mailslot at (\w+),", said)[1]
            wait_for(lambda: b"Booting from" in console())
            with (folder / "dram").open("r+b") as file, mmap.mmap(file.fileno(), 0) as dram:
                yield Machine(dram, int(address, 16))
        finally:
            qemu.kill()
            (folder / "dram").unlink(missing_ok=True)


DAMAGE = {
    "canary": lambda machine: machine.scalar_at - 1,
    "key": lambda machine: machine.scalar_at + 7,
    "check": lambda machine: machine.scalar_at + 120,
    "constant": lambda machine: machine.dram.rfind(A_CONSTANT),
}


@pytest.mark.vm
def test_each_boot_moves_the_key_and_a_flipped_bit_wipes_it(tmp_path):
    places = set()
    for name, address_in in DAMAGE.items():
        with booted(tmp_path / name) as machine:
            places.add(machine.scalar_at)
            assert machine.copies_of_the_key() == 1

            machine.dram[address_in(machine)] ^= 0x10

            assert machine.call(SIGN, 1) == TAMPERED, name
            assert not any(machine.dram[machine.slot + RESULT : machine.slot + RESULT + 2048])
            assert machine.copies_of_the_key() == 0, name
            assert machine.call(PUBLIC_KEY) == TAMPERED, name
    # By chance, four boots share a place once in 10^8 runs.
    assert len(places) > 1


@pytest.mark.vm
@pytest.mark.parametrize("word_bits", [32, 64])
def test_both_signers_sign_whole_batches_in_smm_and_leave_no_copy(tmp_path, word_bits):
    chance = random.Random(word_bits)
    with booted(tmp_path / "vm", word_bits) as machine:
        dram, result = machine.dram, machine.slot + RESULT
        assert machine.call(INFO) == OK
        assert struct.unpack_from("<I", dram, result + 32) == (word_bits,)
        for count in [*range(1, 33), *[32] * 16]:
            digests = chance.randbytes(32 * count)
            dram[machine.slot + 16 : machine.slot + 16 + len(digests)] = digests
            assert machine.call(SIGN, count) == OK
            halves = [int.from_bytes(dram[at : at + 32]) for at in range(result, result + 2048, 32)]
            for n in range(count):
                signature = utils.encode_dss_signature(*halves[2 * n : 2 * n + 2])
                digest = digests[32 * n : 32 * n + 32]
                machine.public.verify(signature, digest, ec.ECDSA(utils.Prehashed(SHA256())))
        assert machine.copies_of_the_key() == 1


@pytest.mark.vm
def test_a_cpu_without_long_mode_boots_on_without_a_key(tmp_path):
    refusal = pytest.raises(AssertionError, match="not ready: the signer failed its self-test")
    with refusal, booted(tmp_path / "vm", cpu="coreduo"):
        pass
