"""Runs in GDB's own Python, and has GDB read the registers as the handler's code uses them.

QEMU always sends those of a 64-bit CPU. Debugging information numbers a 32-bit CPU's differently,
so GDB would show wrong variables and callers everywhere but in the 64-bit signer.
"""

import os
from contextlib import suppress

import gdb

_GENERAL = ("eax", "ebx", "ecx", "edx", "esi", "edi", "ebp", "esp")
_SEGMENTS = ("cs", "ss", "ds", "es", "fs", "gs")
_SYSTEM = ("fs_base", "gs_base", "k_gs_base", "cr0", "cr2", "cr3", "cr4", "cr8", "efer")
_X87_CONTROL = ("fctrl", "fstat", "ftag", "fiseg", "fioff", "foseg", "fooff", "fop")
_POINTERS = {"ebp": "data_ptr", "esp": "data_ptr", "eip": "code_ptr"}
_IN_LONG_MODE_HANDLER = "$efer & 0x400 && $pc >= (long) &_program && $pc < (long) &_eprogram"


def _register(name: str, bits: int, kind: str = "int") -> str:
    return f'<reg name="{name}" bitsize="{bits}" type="{kind}"/>'


def _in_halves(name: str) -> str:
    return _register(name, 32, _POINTERS.get(name, "int")) + _register(f"{name}_high", 32)


def _description_as_32_bit() -> str:
    """Its registers lie as in QEMU's gdb-xml/i386-64bit.xml."""
    registers = [
        *map(_in_halves, _GENERAL),
        *(_register(f"r{number}", 64) for number in range(8, 16)),
        _in_halves("eip"),
        *(_register(name, 32) for name in ("eflags", *_SEGMENTS)),
        *(_register(name, 64) for name in _SYSTEM),
        *(_register(f"st{number}", 80, "i387_ext") for number in range(8)),
        *(_register(name, 32) for name in _X87_CONTROL),
        *(_register(f"sse{number}", 128, "uint128") for number in range(16)),
        _register("sse_control", 32),
    ]
    feature = f'<feature name="org.gnu.gdb.i386.core">{"".join(registers)}</feature>'
    return f"<target><architecture>i386</architecture>{feature}</target>"


class _ModeSwitch(gdb.Breakpoint):  # type: ignore[misc]
    """It never stops. A hook at each stop would come too late for a breakpoint's condition."""

    def __init__(self, label: str, command: str) -> None:
        super().__init__(f"*{int(gdb.parse_and_eval(f'(long) &{label}'))}", internal=True)
        self._command = command

    def stop(self) -> bool:
        gdb.execute(self._command)
        return False


def _is_in_signer(cpu: gdb.InferiorThread) -> bool:
    cpu.switch()
    return bool(gdb.parse_and_eval(_IN_LONG_MODE_HANDLER))


def _follow_cpu_mode() -> None:
    description = os.memfd_create("registers")
    os.write(description, _description_as_32_bit().encode())
    as_32_bit = f"set tdesc filename /proc/self/fd/{description}"
    if not any(map(_is_in_signer, gdb.selected_inferior().threads())):
        gdb.execute(as_32_bit)
    with suppress(gdb.error):  # the labels are in long-mode/switch.S, which a 32-bit signer lacks
        _ModeSwitch("wide", "unset tdesc filename")
        _ModeSwitch("restored", as_32_bit)


_follow_cpu_mode()
