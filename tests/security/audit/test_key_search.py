import base64
import random
import struct

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st

from smmlab.core.errors import LabError
from smmlab.core.modes import all_modes
from smmlab.hosts.shell import Completed
from smmlab.security.audit.hypervisor import bus_spans
from smmlab.security.audit.key_search import Piece, Search, is_distinctive, recover_scalar
from smmlab.security.audit.memory_view import search_view
from smmlab.security.audit.probe import PAGE, parse_dump, secret_output
from smmlab.security.audit.served_keys import Key
from smmlab.security.audit.vantages import all_vantages

FORMS = {
    "big-endian": lambda key: key,
    "little-endian": lambda key: key[::-1],
    "swapped 32-bit words": lambda key: struct.pack("<8I", *struct.unpack(">8I", key)),
    "swapped 64-bit words": lambda key: struct.pack("<4Q", *struct.unpack(">4Q", key)),
    "base64": base64.b64encode,
}
seeds = st.integers(0, 1 << 32)


def noise(seed, size):
    return random.Random(seed).randbytes(size)


def private(scalar):
    return ec.derive_private_key(int.from_bytes(scalar), ec.SECP256R1())


def known(scalar):
    return Key(private(scalar).public_key(), scalar)


KEY, OTHER = noise("key", 32), noise("other", 32)


@given(seeds, st.sampled_from(list(FORMS)), st.integers(0, 100), st.integers(0, 100))
def test_a_key_is_found_in_each_form_at_any_offset(seed, form, before, after):
    key = noise(seed, 32)
    data = noise("before", before) + FORMS[form](key) + noise("after", after)
    assert Search({"a": key, "b": OTHER}).first_matches(data) == {("a", form): before}


@pytest.mark.parametrize("form", FORMS)
def test_a_key_is_found_wherever_a_page_border_cuts_it(form):
    stored = FORMS[form](KEY)
    for cut in range(len(stored) + 1):
        pages = [stored[cut:].ljust(PAGE, b"x"), stored[:cut].rjust(PAGE, b"x")]
        pieces = [Piece("RAM", 0, page) for page in pages]
        (result,) = search_view("root", pieces, {"process": known(KEY)})
        assert result.found, cut


def test_a_key_whose_first_bytes_lie_in_a_skipped_zero_page_is_found():
    key = bytes(3) + KEY[3:]
    pieces = [Piece("RAM", 0, zero_bytes=PAGE), Piece("RAM", PAGE, key[3:].ljust(PAGE, b"\0"))]
    (result,) = search_view("root", pieces, {"process": known(key)})
    assert (result.found, result.searched_bytes) == (True, 2 * PAGE)


@pytest.mark.parametrize("layout", ["PKCS8", "TraditionalOpenSSL"])
@given(seeds)
def test_the_text_of_a_key_file_is_found(layout, seed):
    key, kind = noise(seed, 32), getattr(serialization.PrivateFormat, layout)
    pem = private(key).private_bytes(serialization.Encoding.PEM, kind, serialization.NoEncryption())
    assert list(Search({"a": key}).first_matches(pem)) == [("a", "base64")]


def test_near_misses_and_the_public_half_are_not_the_key():
    point = private(KEY).public_key().public_numbers()
    near = KEY[:15] + b"?" + b"?" + KEY[17:]
    data = near + near[::-1] + point.x.to_bytes(32) + point.y.to_bytes(32) + noise(1, 1 << 20)
    assert Search({"a": KEY}).first_matches(data + bytes(PAGE)) == {}
    assert Search({}).first_matches(data) == {}


def test_a_key_that_blank_memory_would_match_is_not_searched_for():
    assert is_distinctive(KEY)
    assert not is_distinctive((1).to_bytes(32))
    assert not is_distinctive(KEY[:16] + b"\xff" * 16)


@given(seeds, st.integers(0, 40), st.sampled_from([1, -1]))
def test_an_unknown_key_is_recovered_from_between_random_canaries(seed, offset, order):
    key = noise(seed, 32)
    smram = bytes(offset) + noise("low", offset) + key[::order] + noise("high", 40 - offset)
    assert recover_scalar(smram, private(key).public_key()) == key


@pytest.mark.parametrize(
    "smram", [b"", KEY[:31], b"\xff" * PAGE, bytes(PAGE), OTHER, b"\xff" * 8 + OTHER], ids=len
)
def test_nothing_else_is_taken_for_the_unknown_key(smram):
    assert recover_scalar(smram, private(KEY).public_key()) is None


def test_a_key_seen_in_smram_is_sought_in_later_views():
    keys = {"smm": Key(private(KEY).public_key())}
    leak = [Piece("mailslot", 0x1000, bytes(8) + KEY[::-1])]
    assert search_view("root", leak, keys)[0].found is None
    assert (
        search_view("dram", [Piece("TSEG", 0, OTHER, is_smram=True)], keys)[0].verdict == "MISSED"
    )
    assert search_view("dram", [Piece("TSEG", 0, KEY, is_smram=True)], keys)[0].verdict == "found"
    (result,) = search_view("root", leak, keys)
    assert (result.verdict, result.places) == ("LEAKED", ("mailslot at 0x1008, little-endian",))


@pytest.mark.parametrize("pieces", [[], [Piece("p", 0, OTHER, unreadable_bytes=PAGE)]])
def test_a_view_that_is_mostly_unreadable_is_no_evidence(pieces):
    with pytest.raises(LabError, match="too little could be read"):
        search_view("server-memory", pieces, {"process": known(KEY)})


def test_a_dump_that_is_cut_short_is_refused():
    dump = struct.pack("<QII", 0x1000, 8, 0) + b"12345678" + struct.pack("<QII", 0x2000, PAGE, 1)
    assert list(parse_dump(dump, "r")) == [
        Piece("r", 0x1000, b"12345678"),
        Piece("r", 0x2000, zero_bytes=PAGE),
    ]
    for size in set(range(1, len(dump))) - {24}:
        with pytest.raises(LabError, match="cut short"):
            list(parse_dump(dump[:size], "r"))


def test_no_error_or_trace_quotes_a_dump():
    with pytest.raises(LabError) as raised:
        secret_output(Completed(("probe",), 137, b"secret", ""))
    assert "secret" not in f"{raised.value} {Piece('r', 0, b'secret')} {Key(None, b'secret')}"


def test_a_large_vm_has_ram_above_4_gib():
    assert bus_spans(2815 << 20) == [range(2815 << 20)]
    assert bus_spans(3 << 30) == [range(2 << 30), range(4 << 30, 5 << 30)]


def test_modes_name_only_vantages_that_exist():
    named = {vantage for mode in all_modes().values() for vantage in mode.exposed_to}
    assert named <= all_vantages().keys()
