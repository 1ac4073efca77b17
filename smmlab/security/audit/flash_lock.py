"""Whether root can write the flash chip. Registers are only read, and no write is tried."""

from smmlab.security.audit import chipsets
from smmlab.security.audit.audited_host import AuditedHost
from smmlab.security.audit.chipsets import SpiController, field
from smmlab.security.audit.hypervisor import open_hypervisor

_GEN_PMCON_1, _SMI_LOCK = 0xA0, 1 << 4
_BIOS_CNTL, _BIOSWE, _BLE = 0xDC, 1 << 0, 1 << 1
_RCBA, _SPI_LOCKED, _WRITE_PROTECTED = 0xF0, 1 << 15, 1 << 31
_GENERAL_CONTROL, _INTERFACE_LOCKED = 0x3410, 1 << 0
_WRITE_WITHOUT_ADDRESS = 1
# A smaller chip ignores the high bits of a command's address.
_ADDRESSES = 1 << 24


def read_flash_lock(audited: AuditedHost) -> tuple[bool | None, str]:
    if audited.host.is_vm:
        with open_hypervisor(audited.host) as hypervisor:
            if hypervisor.flash_is_read_only():
                return True, "QEMU gives the guest its flash chip read-only"
        return False, "root can replace the firmware, as QEMU lets the guest write its flash chip"
    spi = chipsets.chipset_of(audited.bridge).spi
    if spi is None:
        return None, "this chipset has no flash controller that the lab can read"
    return _chipset_lock(audited, spi)


def _chipset_lock(audited: AuditedHost, spi: SpiController) -> tuple[bool | None, str]:
    lpc = audited.probe.pci_config(chipsets.LPC)
    base = field(lpc, _RCBA, 4) & 0xFFFFC000
    locked = audited.probe.word(base + spi.status) & _SPI_LOCKED
    registers = [audited.probe.word(base + offset) for offset in spi.ranges]
    ranges = [_flash_range(spi, value) for value in registers if value & _WRITE_PROTECTED]
    if not (locked and ranges):
        cause = "no range is protected" if not ranges else "the SPI controller is not locked"
        if lpc[_BIOS_CNTL] & (_BLE | _BIOSWE) == _BLE:
            return None, f"{cause}. It is up to the SMI handler to refuse a write"
        if audited.flashed_from_inside:
            return False, "root can replace the firmware, as this host is flashed from inside"
        return False, f"root can replace the firmware, as {cause}. See firmware_lock"

    opcode_types = audited.probe.word(base + spi.opcodes) >> 16
    interface_locked = audited.probe.word(base + _GENERAL_CONTROL) & _INTERFACE_LOCKED
    gaps = {
        "the ranges leave some addresses open": not _cover_every_address(ranges),
        "the menu has a write that no range checks": _has_unchecked_write(opcode_types),
        "the BIOS interface is not locked down": not interface_locked,
        "SMI_LOCK is not set": not lpc[_GEN_PMCON_1] & _SMI_LOCK,
    }
    if found := [gap for gap, is_open in gaps.items() if is_open]:
        return False, f"the lock is incomplete, as {', and '.join(found)}"
    listed = ", ".join(f"{span[0]:#x}-{span[-1]:#x}" for span in ranges if span)
    return True, f"{listed} is protected; the SPI controller, BIOS interface and SMIs are locked"


def _flash_range(spi: SpiController, register: int) -> range:
    mask = (1 << spi.range_bits) - 1
    first_block, last_block = register & mask, register >> spi.limit_shift & mask
    return range(first_block << 12, (last_block + 1) << 12)


def _cover_every_address(ranges: list[range]) -> bool:
    end = 0
    for span in sorted(ranges, key=lambda each: each.start):
        if span.start <= end:
            end = max(end, span.stop)
    return end >= _ADDRESSES


def _has_unchecked_write(opcode_types: int) -> bool:
    """Two bits for each of the eight commands."""
    return any(opcode_types >> shift & 3 == _WRITE_WITHOUT_ADDRESS for shift in range(0, 16, 2))
