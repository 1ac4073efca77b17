"""Writing a bundle. Each member is made anew from a record, so no stray file can get in."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from smmlab import __version__
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.experiment.exchange.bundle_format import MANIFEST, Manifest, Origin, excess
from smmlab.experiment.exchange.labs import lab_name, own_id
from smmlab.experiment.exchange.run_data import Parcel, is_run_id, read_parcels
from smmlab.results.damage import Damage, report_damage
from smmlab.results.outgoing import outgoing_inspection, outgoing_run, outgoing_sample
from smmlab.results.outgoing.host_text import raw_output
from smmlab.results.records import Run

Member = tuple[str, Iterable[str]]


def write_bundle(lab: Lab, stream: BinaryIO, runs: Sequence[str] = ()) -> None:
    """The named folders or all. The same results give the same bytes."""
    parcels = []
    for parcel in read_parcels(lab, runs):
        if is_run_id(parcel.name):
            parcels.append(parcel)
        else:
            odd = "is not named as a run is, and is left out; give it its id again"
            report_damage(Damage(lab.results / parcel.name, odd))
    if not parcels:
        raise UsageError(f"there are no results in {lab.results} to put in a bundle")
    # ZIP is written differently to a pipe, and half a bundle is of no use.
    with tempfile.TemporaryFile() as scratch:
        with zipfile.ZipFile(scratch, "w") as archive:
            for name, pieces in _members(lab, parcels):
                entry = zipfile.ZipInfo(name)
                entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
                with archive.open(entry, "w", force_zip64=name.endswith(".jsonl")) as member:
                    for piece in pieces:
                        member.write(piece.encode())
        sizes = [(entry.filename, entry.file_size) for entry in archive.infolist()]
        if cause := excess(scratch.tell(), sizes):
            raise UsageError(f"no lab could import this bundle: {cause}. Name fewer runs")
        scratch.seek(0)
        shutil.copyfileobj(scratch, stream)


def _members(lab: Lab, parcels: Sequence[Parcel]) -> Iterator[Member]:
    identity = own_id(lab)
    origins = {
        parcel.name: Origin(
            label=parcel.label,
            lab=parcel.owner or lab_name(lab.name) or "lab",
            lab_id=parcel.imported.lab_id if parcel.owner and parcel.imported else identity,
        )
        for parcel in parcels
    }
    manifest = Manifest(smmlab=__version__, lab_id=identity, runs=origins)
    yield MANIFEST, [manifest.model_dump_json(indent=2), "\n"]
    for parcel in parcels:
        bare = parcel.as_from(origins[parcel.name].lab, None) if parcel.imported else parcel
        folder = f"runs/{parcel.name}"
        if bare.run:
            for name, pieces in _measurements(bare, bare.run):
                yield f"{folder}/{name}", pieces
        # Not testssl.sh's output, which has the server's headers, and so its cookies.
        for number, found in enumerate(bare.inspections, 1):
            content = outgoing_inspection(found).model_dump_json(indent=2)
            yield f"{folder}/{found.FOLDER}/{number}.json", [content, "\n"]


def _measurements(parcel: Parcel, run: Run) -> Iterator[Member]:
    outputs: list[str] = []

    def lines() -> Iterator[str]:
        for stored in parcel.samples():
            sample = outgoing_sample(run, stored)
            if sample.raw:
                outputs.append(sample.raw)
                sample = sample.model_copy(update={"raw": f"raw/{len(outputs)}.txt"})
            yield sample.model_dump_json() + "\n"

    yield "run.json", [outgoing_run(run).model_dump_json(indent=2), "\n"]
    yield "samples.jsonl", lines()
    for number, name in enumerate(outputs, 1):
        if (output := parcel.raw(name)) is not None:
            yield f"raw/{number}.txt", [raw_output(output)]
