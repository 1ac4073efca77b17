"""The sleep guard's passwords, which never leave the controller."""

import hashlib
import unicodedata
from pathlib import Path
from typing import Annotated

from pydantic import Field

from smmlab.core.errors import UsageError

MOST_GUESSES, USUAL_GUESSES = 100, 5
Guesses = Annotated[int, Field(ge=1, le=MOST_GUESSES)]
_MOST_BYTES, _MOST_LINES = 4096, 16


def read_passwords(path: Path) -> list[str]:
    """One on each line. No error quotes the file."""
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read the password file {path}: {error.strerror}") from None
    if len(content) > _MOST_BYTES:
        raise UsageError(f"the password file {path} is over {_MOST_BYTES} bytes")
    text = content.decode("utf-8-sig", errors="replace")
    if "\ufffd" in text or "\0" in text:
        raise UsageError(f"the password file {path} is not text in UTF-8")
    lines = [line.strip() for line in unicodedata.normalize("NFC", text).splitlines()]
    found = [line for line in lines if line]
    if not 1 <= len(found) <= _MOST_LINES:
        raise UsageError(f"{path} must hold from 1 to {_MOST_LINES} passwords, not {len(found)}")
    return found


def read_password(path: Path) -> str:
    found = read_passwords(path)
    if len(found) > 1:
        raise UsageError(f"{path} has {len(found)} lines, and a password is one")
    return found[0]


def authorisation(password: str, salt: bytes) -> bytes:
    """What the TPM knows the password by. Its last byte is not zero, which a TPM would drop."""
    stretched = hashlib.scrypt(password.encode(), salt=salt, n=1 << 14, r=8, p=1, dklen=31)
    return stretched + b"\x01"
