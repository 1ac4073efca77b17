"""A TPMS_ATTEST that holds a quote, as in part 2 of the TPM 2.0 library specification."""

from dataclasses import dataclass

from smmlab.core.errors import LabError
from smmlab.provision.tpm_quotes.reader import Reader

SHA256 = 0x000B
# A restricted key signs nothing that starts so unless the TPM itself wrote it.
_GENERATED_QUOTE = b"\xffTCG\x80\x18"
_CLOCK_AND_VERSION = 25


@dataclass(frozen=True)
class Quote:
    nonce: bytes
    selection: list[tuple[int, int]]  # each bank's algorithm, and a bit for each of its PCRs
    digest: bytes


def parse_quote(data: bytes) -> Quote:
    reader = Reader("the quote", data, "big")
    if reader.take(len(_GENERATED_QUOTE)) != _GENERATED_QUOTE:
        raise LabError("what was signed is not a quote")
    reader.sized(2)  # the signer's name
    nonce = reader.sized(2)
    reader.take(_CLOCK_AND_VERSION)
    selection = [
        (reader.number(2), int.from_bytes(reader.sized(1), "little"))
        for _ in range(reader.number(4))
    ]
    return Quote(nonce, selection, reader.sized(2))
