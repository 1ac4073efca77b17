"""Whose a bundle's runs are, and what they add to those that the lab holds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from smmlab.core.text import escape_controls
from smmlab.experiment.importer.bundle_read import open_bundle
from smmlab.experiment.importer.input_file import InputFile
from smmlab.experiment.importer.reading import share_a_sample
from smmlab.experiment.importer.staging import Staging
from smmlab.results.export.bundle_format import Origin
from smmlab.results.inspections import HostInspection
from smmlab.results.lab_id import is_from_lab, known_id, lab_name
from smmlab.results.records import Imported
from smmlab.results.run_data import RunData
from smmlab.results.scans import Scan
from smmlab.results.store import numbered


def import_bundle(staging: Staging, source: InputFile, chosen_lab: str | None) -> None:
    with open_bundle(source) as (manifest, folders):
        by_lab: dict[tuple[bool, str], list[tuple[Origin, RunData]]] = defaultdict(list)
        for data in folders:
            origin = manifest.runs[data.name]
            origin = origin.model_copy(update={"label": escape_controls(origin.label)})
            by_lab[origin.lab_id != manifest.lab_id, origin.lab_id or origin.lab].append(
                (origin, data)
            )
        # The sender first, as it has the better claim to a name.
        for (passed_on, _), sent in sorted(by_lab.items(), key=lambda item: item[0]):
            _LabImport(staging, source, sent).import_runs(None if passed_on else chosen_lab)


class _LabImport:
    """One lab's part of a bundle."""

    def __init__(
        self, staging: Staging, source: InputFile, sent: Sequence[tuple[Origin, RunData]]
    ) -> None:
        self._staging, self._source, self._sent = staging, source, sent
        self._id, self._stated = sent[0][0].lab_id, lab_name(sent[0][0].lab) or "lab"
        self._own_id = known_id(staging.lab) or "none yet"

    def import_runs(self, chosen: str | None) -> None:
        owner = None if self._id == self._own_id else self._name(chosen)
        for origin, data in self._sent:
            imported = Imported(
                source="bundle",
                label=origin.label,
                foreign=owner is not None,
                lab_name=self._stated,
                lab_id=self._id,
            )
            if (held := self._held(origin, data)) is None:
                name = self._staging.free_name(data.name)
                self._staging.put(name, data.as_from(owner or self._staging.lab.name, imported))
                if owner not in (None, chosen, self._stated):
                    self._staging.note(
                        f"The lab that calls itself {self._stated} is {owner} here. "
                        "Import its bundle with --lab NAME to rename it."
                    )
            elif held.imported and (held.owner or not owner):
                origin_here = imported if held.owner == owner else held.imported
                self._update(held, data.as_from(held.owner or self._staging.lab.name, origin_here))

    def _update(self, held: RunData, sent: RunData) -> None:
        known = {_identity(each) for each in held.inspections}
        further = [each for each in sent.inspections if _identity(each) not in known]
        fuller = sent if _extent(sent) > _extent(held) else held
        if further or fuller is sent:
            self._staging.put(held.name, replace(fuller, inspections=[*held.inspections, *further]))

    def _name(self, chosen: str | None) -> str:
        """The name that this lab has here. It is never that of another."""
        ours = lab_name(self._staging.lab.name)
        ids: dict[str, set[str | None]] = defaultdict(set)
        for held in self._staging.runs:
            if held.owner:
                ids[held.owner].add(self._id_of(held))
        matches = (self._held(origin, data) for origin, data in self._sent)
        sharing = {held.owner for held in matches if held and held.owner}
        known = next((name for name in ids if self._id and self._id in ids[name]), None) or next(
            (name for name in sorted(sharing) if not self._id or ids[name] == {None}), None
        )
        if not chosen:
            stem = f"{self._stated}-{(self._id or 'other')[:5]}"
            names = (name for each in ([self._stated], numbered(stem)) for name in each)
            return known or next(name for name in names if name != ours and name not in ids)
        if chosen == ours:
            raise self._source.error(f"it is another lab's, and {ours} is this lab's own name")
        if chosen not in (known, *sharing) and ids.get(chosen, set()) - {None}:
            raise self._source.error(f"{chosen} is the name of another lab here; choose another")
        if known and known != chosen:
            for held in self._staging.runs:
                if held.owner == known:
                    self._staging.put(held.name, held.as_from(chosen, held.imported))
        return chosen

    def _id_of(self, held: RunData) -> str | None:
        return held.imported.lab_id if held.owner and held.imported else self._own_id

    def _held(self, origin: Origin, data: RunData) -> RunData | None:
        alike = self._staging.labelled(origin.label, data.experiment)
        return next((held for held in alike if self._is_same(held, data)), None)

    def _is_same(self, held: RunData, sent: RunData) -> bool:
        if held.run and sent.run and held.measured and sent.measured:
            return (held.run.seed, held.run.started) == (sent.run.seed, sent.run.started)
        if self._id and self._id == self._id_of(held):
            return True
        if not sent.run:
            # A copy of a lab has an id of its own, and the scans of the original.
            times = {each.time for each in held.inspections}
            labs = (each.lab for each in sent.inspections if each.time in times)
            return any(is_from_lab(self._staging.lab, held, name) for name in labs)
        if self._id and self._id_of(held):
            return False
        related = (
            held.measured or sent.measured or is_from_lab(self._staging.lab, held, self._stated)
        )
        return related and share_a_sample(held.samples(), sent.samples())


def _identity(inspection: Scan | HostInspection) -> tuple[object, ...]:
    return inspection.FOLDER, inspection.time, inspection.subject


def _extent(data: RunData) -> tuple[int, ...]:
    """Results only grow, so the larger is the later."""
    if data.run is None:
        return ()
    values = [len(sample.metrics) for sample in data.samples()]
    run = data.run
    return sum(values), len(values), data.measured, len(run.failures), len(run.setups)
