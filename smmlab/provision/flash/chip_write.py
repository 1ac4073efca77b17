"""Reading and writing a chip with checks, and the lock that is held while it is half written."""

import fcntl
import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.files import locked
from smmlab.core.places import Lab
from smmlab.firmware.rom.image import Image
from smmlab.provision.flash.programmer import Programmer

_MOST_TRIES = 10
_USELESS_TRIES = 2  # in a row
_BLOCK = 4096


def _lock(lab: Lab) -> Path:
    return lab.state / "writing.lock"


def uninterrupted(lab: Lab) -> AbstractContextManager[None]:
    """The command line holds back Ctrl-C while this is entered."""
    return locked(_lock(lab))


def is_writing(lab: Lab) -> bool:
    if not _lock(lab).exists():
        return False
    with _lock(lab).open() as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def read_twice(programmer: Programmer) -> Image:
    contents = programmer.read()
    if programmer.read() != contents:
        raise LabError("two reads of the chip differ. Reseat the clip, or lower spispeed")
    return contents


def write_and_read_back(programmer: Programmer, image: Image, say: Callable[[str], None]) -> None:
    """The image must have been staged. The chip is read back, whatever the tool reports.

    A write through a clip often fails in places. The tool rewrites only what differs, so it is
    run again for as long as that helps.
    """
    fewest_wrong, useless_tries = math.inf, 0
    for tries in count(1):
        complaint = programmer.write_staged()
        wrong = _wrong_blocks(programmer, image)
        if not complaint and wrong == 0:
            return
        useless_tries = 0 if wrong < fewest_wrong else useless_tries + 1
        fewest_wrong = min(wrong, fewest_wrong)
        if useless_tries == _USELESS_TRIES or tries == _MOST_TRIES:
            complaint = complaint or "the chip does not read back as it was written"
            raise LabError(f"after {tries} tries, {complaint}")
        say(f"try {tries} of the write failed; writing again")
        programmer.stage(image)


def _wrong_blocks(programmer: Programmer, image: Image) -> int:
    try:
        found = programmer.read().data
    except HostLostError:
        raise
    except LabError:
        found = b""
    starts = range(0, max(len(image.data), len(found)), _BLOCK)
    return sum(found[at : at + _BLOCK] != image.data[at : at + _BLOCK] for at in starts)


def put_back(programmer: Programmer, backup: Image, say: Callable[[str], None]) -> None:
    programmer.stage(backup)
    if _wrong_blocks(programmer, backup):
        write_and_read_back(programmer, backup, say)
