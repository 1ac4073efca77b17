"""The real ROM against a boot sector that does what root could: change CMOS, or move the APIC."""

import re
import socket
import struct
import subprocess
from contextlib import contextmanager

import pytest

from smmlab.core.boards import find_board
from smmlab.core.process import run_program
from smmlab.firmware import coreboot
from tests.enclave.test_in_smram import INFO, MAGIC, RESPONSE, RESULT, rom, wait_for

DRAM_SIZE = 128 << 20
TSEG = range(DRAM_SIZE - (1 << 20), DRAM_SIZE)
UNSEEN, ABSENT = 0, 1
SAY = "mov $0x3f8, %dx; mov $'{}', %al; out %al, %dx;"
SERVE = "1: mov $0x5a, %al; out %al, $0xb2; sti; hlt; jmp 1b;"
RAISE_SMIS = "mov $0x5a, %al; 1: out %al, $0xb2; jmp 1b"
# CMOS byte 0x35 counts RAM in 16 MiB. On the first boot, this lowers it and resets the machine.
LOWER_CMOS = f"""
    mov $0x35, %al; out %al, $0x70; in $0x71, %al; cmp $7, %al; jne 1f
    mov $0x35, %al; out %al, $0x70; mov $6, %al; out %al, $0x71
    mov $0xcf9, %dx; mov $6, %al; out %al, %dx
    2: jmp 2b
    {SERVE}
"""
# The jump ends QEMU's block of code, so that the SMI is taken before the mark is printed.
MOVE_APIC = f"""
    cli; mov $0x1b, %ecx; rdmsr; and $0xfff, %eax; or $PAGE, %eax; wrmsr
    mov $0x5a, %al; out %al, $0xb2; jmp 1f
    1: {SAY.format("~")} hlt
"""


def boot_sector(folder, source):
    (folder / "boot.s").write_text(f".code16\n{source}\n.org 510\n.word 0xaa55\n.org 1 << 20\n")
    run_program(["as", "--32", "-o", "boot.o", "boot.s"], cwd=folder)
    run_program(["objcopy", "-O", "binary", "boot.o", "disk"], cwd=folder)


@contextmanager
def running(folder, firmware, source):
    """Yields a function that reads the console."""
    boot_sector(folder, source)
    (folder / "console").touch()
    (folder / "rom").symlink_to(firmware)
    options = f"""
        -nodefaults -no-user-config -display none -serial file:console -accel tcg -cpu core2duo
        -monitor unix:monitor,server=on,wait=off -smp 2 -machine q35,smm=on,memory-backend=dram
        -object memory-backend-file,id=dram,mem-path=dram,size={DRAM_SIZE},share=on
        -drive if=pflash,format=raw,readonly=on,file=rom -drive if=virtio,format=raw,file=disk
    """
    with subprocess.Popen(["qemu-system-x86_64", *options.split()], cwd=folder) as qemu:
        try:
            yield lambda: (folder / "console").read_text(errors="replace")
        finally:
            qemu.kill()
            (folder / "dram").unlink(missing_ok=True)


def enclave_lines(console):
    return [line for line in console.splitlines() if line.startswith("smmlab: enclave")]


def after_lowering_cmos(folder, firmware):
    """What the firmware said of the enclave at each boot."""
    with running(folder, firmware, LOWER_CMOS) as console:
        wait_for(lambda: console().count("Booting from Hard Disk") == 2)
        return enclave_lines(console())


def returns_from_smm(folder, firmware, apic_page):
    with running(folder, firmware, f"PAGE = {apic_page}\n{MOVE_APIC}") as console:
        wait_for(lambda: console().endswith(("~", "Crash")))
        return console().endswith("~")


def idt_limit_in_the_handler(folder, firmware):
    """Samples the first CPU while it raises SMIs, until it is caught past the stub's real mode."""
    with running(folder, firmware, RAISE_SMIS) as console, socket.socket(socket.AF_UNIX) as monitor:
        wait_for(lambda: "Booting from 0000:7c00" in console())
        monitor.connect(str(folder / "monitor"))
        lines = monitor.makefile(errors="replace")
        for _ in range(5000):
            # A running CPU could be read halfway through `rsm`, with root's table already back.
            monitor.sendall(b"stop\ninfo registers\ncont\n")
            state = ""
            while "EFER=" not in state:
                state += next(lines)
            if "SMM=1" in state and "CS32" in state:
                return int(re.search(r"IDT= +\w+ (\w+)", state)[1], 16)
    raise AssertionError("the CPU was never seen in the handler")


@pytest.fixture
def rom_without(source_copy):
    def build(patches, edit=("", "")):
        recipes = source_copy / "firmware-builds"
        for number in patches:
            next(recipes.glob(f"patches/{number}-*")).unlink()
        glue = recipes / "glue/ramstage.c"
        assert edit[0] in glue.read_text()
        glue.write_text(glue.read_text().replace(*edit))
        return coreboot.build_coreboot(find_board("q35"), 8).path / "coreboot.rom"

    return build


@pytest.mark.vm
def test_a_changed_cmos_byte_moves_nothing(tmp_path):
    first, second = after_lowering_cmos(tmp_path, rom(64))
    assert "enclave ready" in first
    assert second == first


@pytest.mark.vm
@pytest.mark.slow
def test_a_handler_that_cmos_has_moved_out_of_tseg_makes_no_key(tmp_path, rom_without):
    first, second = after_lowering_cmos(tmp_path, rom_without(["0003", "0007"]))
    assert "enclave ready" in first
    assert "not ready: SMRAM did not prove hidden" in second


@pytest.mark.vm
@pytest.mark.slow
def test_control_without_that_guard_it_makes_one(tmp_path, rom_without):
    firmware = rom_without(["0003"], ("smram_is_hidden()", "true"))
    first, second = after_lowering_cmos(tmp_path, firmware)
    assert "enclave ready" in second
    assert second != first


@pytest.mark.vm
@pytest.mark.parametrize(
    ("page", "returns"), [(TSEG.start, False), (TSEG.stop - 4096, False), (0xFED00000, True)]
)
def test_smm_halts_only_with_the_apic_over_tseg(tmp_path, page, returns):
    assert returns_from_smm(tmp_path, rom(64), page) is returns


@pytest.mark.vm
@pytest.mark.slow
def test_control_coreboots_own_check_lets_the_apic_hide_the_stack(tmp_path, rom_without):
    assert returns_from_smm(tmp_path, rom_without(["0003", "0007"]), TSEG.start)


@pytest.mark.vm
def test_the_handler_runs_with_an_empty_interrupt_table(tmp_path):
    assert idt_limit_in_the_handler(tmp_path, rom(64)) == 0


@pytest.mark.vm
@pytest.mark.slow
def test_control_coreboots_own_stub_keeps_roots_interrupt_table(tmp_path, rom_without):
    assert idt_limit_in_the_handler(tmp_path, rom_without(["0009"])) == 0x3FF


@pytest.mark.vm
def test_info_reports_each_cpu_that_has_entered_smm(tmp_path):
    with running(tmp_path, rom(64), SERVE) as console:
        wait_for(lambda: "Booting from 0000:7c00" in console())
        slot = int(enclave_lines(console())[0].split()[5].rstrip(","), 16)
        with (tmp_path / "dram").open("r+b", buffering=0) as dram:

            def read(offset, size):
                dram.seek(slot + offset)
                return dram.read(size)

            dram.seek(slot + 4)
            dram.write(struct.pack("<IHHI", MAGIC, 1, INFO, 0))
            dram.seek(slot)
            dram.write(b"\x77")
            wait_for(lambda: read(RESPONSE, 1) == b"\x77")
            # QEMU sends an SMI only to the CPU that asks for it.
            assert struct.unpack("<8I", read(RESULT + 56, 32)) == (2, 0, ABSENT, 0, 0, UNSEEN, 0, 0)
