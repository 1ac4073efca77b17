"""What needs no guest: a verdict's checks, the symbols, the settings and the builds."""

import struct

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from pydantic import ValidationError

from smmlab.core.errors import LabError, UsageError
from smmlab.core.monitor_settings import MonitorSettings
from smmlab.firmware.settings import FirmwareSettings
from smmlab.provision.tpm_quotes.verify import point_of
from smmlab.security.integrity.symbols import KernelSymbols
from smmlab.security.integrity.verdict import read_verdict

NONCE = bytes(range(32))


def signed(fresh=10, state=2, changes=()):
    key = ec.generate_private_key(ec.SECP256R1())
    numbers = struct.pack("<QQQIIII", 1 << 24, fresh, 35, state, 10, len(changes), 0)
    listed = b"".join(struct.pack("<I", each) for each in changes).ljust(256, b"\0")
    statement = NONCE + bytes(32) + numbers + listed
    r, s = utils.decode_dss_signature(key.sign(statement, ec.ECDSA(hashes.SHA256())))
    return statement + r.to_bytes(32) + s.to_bytes(32) + point_of(key.public_key())


def test_a_change_needs_no_whole_pass():
    assert read_verdict(signed(), NONCE).passes == 3
    assert read_verdict(signed(fresh=0, changes=[8192, 0]), NONCE).changes == [0, 8192]


@pytest.mark.parametrize(
    ("data", "nonce", "reason"),
    [
        (signed(fresh=9), NONCE, "only 9 of 10 pages"),
        (signed(state=1), NONCE, "not been enrolled"),
        (signed(), bytes(32), "replay"),
        (signed()[:-1], NONCE, "forged or damaged"),
        (b"\1" + signed()[1:], b"\1" + NONCE[1:], "forged or damaged"),
    ],
    ids=["early", "enrolling", "replayed", "cut", "edited"],
)
def test_anything_less_is_refused(data, nonce, reason):
    with pytest.raises(LabError, match=reason):
        read_verdict(data, nonce)


def test_a_page_has_all_its_symbols_and_a_site_has_one():
    places = {"_text": 0, "before": 0xF00, "inside": 0x1010, "last": 0x1FF0, "after": 0x2000}
    lines = [f"{0xFFFFFFFF81000000 + at:016x} T {name}" for name, at in places.items()]
    symbols = KernelSymbols("\n".join([*lines, "ffffffff81001020 t <b>\x1b"]))
    assert symbols.at(0x1000) == ("before", "inside", "last")
    assert symbols.at(0x1030) == ("inside",)
    assert KernelSymbols("0000000000000000 T _text\n").at(0x1000) == ()


def test_settings_are_read_as_people_write_them():
    assert not MonitorSettings(integrity_monitor=False).has_monitor
    for wrong in (
        {"integrity_monitor": True},
        {"integrity_interval": "2s"},
        {"integrity_slice": 0},
    ):
        with pytest.raises(ValidationError):
            MonitorSettings(**wrong)
    stock = FirmwareSettings(firmware_board="", firmware_source="stock", integrity_monitor="report")
    with pytest.raises(UsageError, match="needs firmware_source=coreboot"):
        stock.check("a", lambda *_: None)


@pytest.mark.parametrize(
    ("board", "monitor"), [("q35", "off"), ("x200", "refuse"), ("t60", "report")]
)
@pytest.mark.slow
def test_only_firmware_that_asks_has_it_and_passes_its_inspection(empty_lab, board, monitor):
    settings = {"firmware_board": board, "firmware_source": "coreboot"}
    built = FirmwareSettings(**settings, integrity_monitor=monitor).install(empty_lab)
    assert (b"monitor_read_ram" in built.rom.with_name("smm.elf").read_bytes()) == (
        monitor != "off"
    )
