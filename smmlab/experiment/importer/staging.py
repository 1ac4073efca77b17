"""The lab's results as an import would leave them. Nothing is seen until all of it is written."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from smmlab.core.errors import LabError
from smmlab.core.files import locked, sync_folder
from smmlab.core.places import Lab
from smmlab.results.damage import report_damage
from smmlab.results.find_damage import damage_in
from smmlab.results.labels import counted
from smmlab.results.records import Status
from smmlab.results.run_data import KINDS, RunData, read_folder, read_run_data, write_folder
from smmlab.results.store import RunFolder, numbered


class Staging:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.notes: list[str] = []
        self.changes: dict[str, str] = {}  # what to tell the user, by folder
        self._work = lab.results / ".import"
        self.tidy()
        self._by_label: dict[str, dict[str, RunData]] = {}
        for data in read_run_data(lab, with_set_aside=True):
            self._hold(data)
        self.had_own_results = any(data.owner is None for data in self.runs)
        self._taken = {path.name for path in lab.results.iterdir()}
        self._names: dict[str, Iterator[str]] = {}

    @property
    def runs(self) -> list[RunData]:
        return [data for each in self._by_label.values() for data in each.values()]

    def labelled(self, label: str, experiment: str | None) -> list[RunData]:
        held = self._by_label.get(label, {}).values()
        return [data for data in held if data.experiment == experiment]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def free_name(self, stem: str) -> str:
        names = self._names.setdefault(stem, numbered(stem))
        return next(name for name in names if name not in self._taken)

    def put(self, name: str, data: RunData) -> None:
        """Writes a folder that `commit` will add, or put in place of the one of that name."""
        if damage := damage_in(RunFolder(self.lab.results / name)):
            report_damage(*damage)
            self.note(f"{name} is damaged, so it was not updated. Move it away and import again.")
            return
        run = data.run and data.run.model_copy(update={"id": name})
        data, is_new = replace(data, name=name, run=run), not (self.lab.results / name).exists()
        scratch, staged = self._work / "scratch" / name, self._work / "new" / name
        if not is_new:
            # What its user keeps beside the results stays.
            ours = shutil.ignore_patterns("run.json", "samples.jsonl", *(k.FOLDER for k in KINDS))
            shutil.copytree(self.lab.results / name, scratch, symlinks=True, ignore=ours)
        statuses = write_folder(scratch, data)
        shutil.rmtree(staged, ignore_errors=True)
        staged.parent.mkdir(exist_ok=True)
        scratch.rename(staged)
        self.changes[name] = f"{'Imported' if is_new else 'Updated'} {_described(data, statuses)}"
        self._taken.add(name)
        self._hold(read_folder(RunFolder(staged)))

    def commit(self) -> None:
        (self._work / "old").mkdir(parents=True, exist_ok=True)
        for name in self.changes:
            if (self.lab.results / name).exists():
                (self.lab.results / name).rename(self._work / "old" / name)
            (self._work / "new" / name).rename(self.lab.results / name)
        sync_folder(self.lab.results)

    def tidy(self) -> None:
        """A run that was moved aside, and whose successor never came, goes back."""
        for old in self._work.glob("old/*"):
            if (self._work / "new" / old.name).exists():
                old.rename(self.lab.results / old.name)
        # The old ones first, so that an interruption here cannot bring one back.
        shutil.rmtree(self._work / "old", ignore_errors=True)
        shutil.rmtree(self._work, ignore_errors=True)

    def _hold(self, data: RunData) -> None:
        if data.run or data.inspections:
            self._by_label.setdefault(data.label, {})[data.name] = data


def _described(data: RunData, statuses: Counter[Status]) -> str:
    parts = []
    if data.run:
        hosts = data.run.hosts if len(data.run.hosts) <= 5 else [*data.run.hosts[:5], "..."]
        samples = counted(statuses.total(), "sample")
        if invalid := statuses["invalid"]:
            samples += f" ({invalid} not valid)"
        parts.append(f"{samples} of {', '.join(hosts)}")
    for kind in KINDS:
        if count := sum(type(each) is kind for each in data.inspections):
            parts.append(counted(count, kind.FOLDER.removesuffix("s")))
    name = data.name if data.label == data.name else f"{data.name} ({data.label})"
    return f"{name}: {', '.join(parts)}"


@contextmanager
def staged(lab: Lab) -> Iterator[Staging]:
    """Commits if the body ends well. Imports take turns."""
    try:
        # The folder itself is locked, so that a refused import leaves no file behind.
        lab.results.mkdir(parents=True, exist_ok=True)
        with locked(lab.results):
            staging = Staging(lab)
            try:
                yield staging
                staging.commit()
            finally:
                staging.tidy()
    except OSError as error:
        raise LabError(f"cannot import into {lab.results}: {error.strerror or error}") from error
