"""The record of a night while it runs. A full disk stops neither the night nor its alarms."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from traceback import format_exc
from typing import Literal

from smmlab import __version__
from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.results.nights import Night, Verdict, store_night
from smmlab.results.store import folder_name, new_run_folder


class NightRecord:
    def __init__(self, lab: Lab, commit: str | None) -> None:
        self.lab = lab
        self._stage_began = time.monotonic()
        started = datetime.now(UTC)
        name = folder_name("nightly", started)
        with suppress(LabError):
            name = new_run_folder(lab, "nightly", started).path.name
        self.night = Night(
            id=name, started=started, lab=lab.name, smmlab=__version__, commit=commit
        )
        self.amend()

    def amend(self, **changes: object) -> None:
        self.night = self.night.model_copy(update=changes)
        with suppress(OSError):  # writing the summary says so, if it lasts
            store_night(self.lab, self.night)

    def note(
        self,
        stage: str,
        status: Literal["passed", "failed", "skipped"],
        detail: str = "",
        host: str | None = None,
    ) -> None:
        seconds = round(time.monotonic() - self._stage_began, 1)
        verdict = Verdict(stage=stage, host=host, status=status, detail=detail, seconds=seconds)
        self.amend(verdicts=(*self.night.verdicts, verdict))

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Whatever goes wrong in it is a failure of that stage, and the night goes on."""
        self._stage_began = time.monotonic()
        try:
            yield
        except (LabError, OSError) as error:
            self.note(name, "failed", str(error))
        except Exception:
            self.note(name, "failed", format_exc())
