"""What is shown in place of a value that may not leave the lab."""

import hmac
import re
import secrets
from functools import cache
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.files import locked, write_atomically
from smmlab.core.places import data_dir

WITHHELD = "(withheld)"
STAND_IN = re.compile(r"\(withheld(?:-[0-9a-f]{8})?\)")


def stand_in(value: object) -> str:
    """Equal values get the same one, so cells stay apart and a change still shows.

    The digest is keyed, or a reader could test guesses at a password against it.
    """
    if STAND_IN.fullmatch(str(value)):
        return str(value)
    digest = hmac.digest(_key(data_dir()), ascii(value).encode(), "sha256")
    return f"(withheld-{digest.hex()[:8]})"


@cache
def _key(folder: Path) -> bytes:
    """Not in the cache: with a new key, one level would read as two across a lab's exports."""
    path = folder / "withheld.key"
    try:
        with locked(folder / f".{path.name}.lock"):
            if not path.exists() or not path.read_bytes():
                write_atomically(path, secrets.token_hex(), 0o600)
            return path.read_bytes()
    except OSError as error:
        raise LabError(f"cannot keep a key in {path}: {error.strerror}") from error
