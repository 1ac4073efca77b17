"""What the lab remembers of a host's chip, written before each step that could be interrupted."""

from collections.abc import Callable
from datetime import UTC, datetime

from pydantic import BaseModel

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import DamagedFileError, read_json

_FILE = "flash.json"


class Write(BaseModel):
    """A write that the host has not yet been seen to boot."""

    build_id: str | None
    enclave_hash: str | None
    boot_id: str | None  # of the system that wrote its own chip
    verified: bool = False
    programmer: str | None = None  # with the machine that it is wired to


class BeforeVariants(BaseModel):
    fallback: str | None


class Record(BaseModel):
    format: int = 1
    booted_build: str | None = None
    has_lasting_key: bool = False  # of the last ROM that was written and booted
    own_rom: str | None = None  # the build id of the user's ROM, if that was flashed last
    fallback: str | None = None  # the backup that a failed write or boot returns to
    before_variants: BeforeVariants | None = None  # until the host leaves the last of them
    unconfirmed: Write | None = None
    broken: str | None = None
    graphics: str | None = None
    holds: list[str] = []  # the chip's fingerprint and build id; several of each during a write
    rejected: str | None = None  # that of another chip, which a rollback found under the clip
    damaged: bool = False  # the record was lost, so the chip may be in any state


def read_record(lab: Lab, host: str) -> Record | None:
    advice = (
        f"The chip may be half written: `smmlab restore --limit {host}` mends both, and keeps "
        "the damaged file beside the new one. If the chip is whole, move the file away instead"
    )
    return read_json(lab.host_state(host) / _FILE, Record, advice)


class Journal:
    """A record that cannot be read marks its host as broken, which only `restore` mends."""

    def __init__(self, lab: Lab, host: str, say: Callable[[str], None] = lambda _: None) -> None:
        self._say = say
        self._host, self.path = host, lab.host_state(host) / _FILE
        self._unreadable = False
        try:
            self.record = read_record(lab, host) or Record()
        except DamagedFileError as error:
            self._unreadable = True
            self.record = Record(damaged=True, broken=str(error))

    def update(self, **changes: object) -> None:
        if self._unreadable:
            kept = self.path.with_suffix(f".json.damaged-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}")
            kept.hardlink_to(self.path)
            self._say(f"its damaged flash record is kept as {kept}")
            self._unreadable = False
        self.record = self.record.model_copy(update=changes)
        write_atomically(self.path, self.record.model_dump_json(indent=2))

    @property
    def half_written(self) -> bool:
        return self.record.unconfirmed is not None and not self.record.unconfirmed.verified

    @property
    def default_backup(self) -> str | None:
        """For a plain `restore`. A run's variants leave it as it was."""
        before = None if self.record.unconfirmed else self.record.before_variants
        return (before or self.record).fallback

    def begin_variants(self) -> None:
        if not self.record.before_variants:
            self.update(before_variants=BeforeVariants(fallback=self.record.fallback))

    def end_variants(self) -> None:
        if self.record.before_variants and not self.record.unconfirmed:
            self.update(fallback=self.default_backup, before_variants=None)

    def refuse_if_broken(self) -> None:
        if self.record.broken:
            raise LabError(f"{self._host} is marked broken: {self.record.broken}")
