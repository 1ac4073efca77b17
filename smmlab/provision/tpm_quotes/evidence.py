"""Fetching a host's quote and boot logs. verify.py decides whether to believe them."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer, ValidationError

from smmlab.core.errors import LabError
from smmlab.core.modes import TPM_PROGRAM
from smmlab.hosts.shell import Shell

_PAYLOAD_LOG = "/sys/kernel/security/tpm0/binary_bios_measurements"
QUOTED_PCRS = 8
Hex = Annotated[
    bytes, BeforeValidator(lambda text: bytes.fromhex(str(text))), PlainSerializer(bytes.hex)
]


class Answer(BaseModel):
    key: tuple[Hex, Hex]
    quote: Hex
    signature: tuple[Hex, Hex]
    pcrs: list[Annotated[Hex, Field(min_length=32, max_length=32)]] = Field(
        min_length=QUOTED_PCRS, max_length=QUOTED_PCRS
    )


@dataclass(frozen=True)
class Evidence:
    answer: Answer
    coreboot_log: bytes
    payload_log: bytes


def ask_for_quote(shell: Shell, nonce: bytes) -> Answer:
    said = shell.run([TPM_PROGRAM, "quote", nonce.hex()]).check().stdout
    try:
        return Answer.model_validate_json(said)
    except ValidationError:
        raise LabError(f"the host's answer is not a quote: {said[:100]!r}") from None


def gather(shell: Shell, nonce: bytes) -> Evidence:
    """A log that cannot be read is empty, and then does not replay."""
    logs = (shell.run(argv).output for argv in ([TPM_PROGRAM, "boot-log"], ["cat", _PAYLOAD_LOG]))
    return Evidence(ask_for_quote(shell, nonce), *logs)
