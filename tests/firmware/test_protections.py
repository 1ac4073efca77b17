"""The defences of SMRAM, in the code and options of the ROMs. No laptop's has been run."""

import re

import pytest

from smmlab.core.process import run_program

EVERYWHERE = ["fixed-smram", "lock-check", "apic-check", "empty-idt"]
ON_LAPTOPS = [*EVERYWHERE, "smrr", "cached-tseg", "flash-lock"]


@pytest.mark.parametrize(
    ("board", "wanted"), [("q35", EVERYWHERE), ("x200", ON_LAPTOPS), ("t60", ON_LAPTOPS)]
)
def test_each_board_has_all_that_it_can(built, board, wanted):
    found = built(board).inspect()
    assert (found["protections"], found["lacks"]) == (wanted, [])


@pytest.mark.parametrize("option", ["USE_OPTION_TABLE", "BOOTBLOCK_NORMAL", "HAVE_ACPI_RESUME"])
def test_an_option_that_reads_what_root_left_is_listed_as_a_lack(built, option):
    build, line = built("x200"), f"CONFIG_{option}=y"
    build.store("config", build.content("config") + f"{line}\n".encode())
    build.configure(line)
    assert build.inspect()["lacks"] == ["fixed-smram"]


@pytest.mark.parametrize("board", ["x200", "t60"])
def test_each_cpu_reads_its_smrr_before_it_asks_for_the_handlers_lock(built, board):
    elf = built(board).folder / "smm.elf"

    def code(function):
        return run_program(["objdump", f"--disassemble={function}", "--no-show-raw-insn", elf])

    assert re.search(r"call .*<smmlab_record_smrr>(?s:.*)xchg +%al,", code("_start"))
    assert {"$0xfe", "$0x3a", "$0xa0"} <= set(re.findall(r"\$\w+", code("smmlab_record_smrr")))
