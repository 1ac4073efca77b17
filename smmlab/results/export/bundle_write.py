"""Writing a bundle. Each member is made anew from a record, so no stray file can get in."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from smmlab import __version__
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.results.annotations import set_aside_remark
from smmlab.results.damage import Damage, report_damage
from smmlab.results.export.bundle_format import MANIFEST, Manifest, Origin, excess
from smmlab.results.lab_id import lab_name, own_id
from smmlab.results.outgoing import outgoing_inspection, outgoing_run, outgoing_sample
from smmlab.results.outgoing.host_text import raw_output
from smmlab.results.records import Run
from smmlab.results.run_data import RunData, is_run_id, read_run_data

Member = tuple[str, Iterable[str]]


def write_bundle(
    lab: Lab, stream: BinaryIO, runs: Sequence[str] = (), *, with_patches: bool = False
) -> None:
    """The named folders or all. The same results give the same bytes."""
    folders = []
    for data in read_run_data(lab, runs):
        if is_run_id(data.name):
            folders.append(data)
        else:
            odd = "is not named as a run is, and is left out; give it its id again"
            report_damage(Damage(lab.results / data.name, odd))
    if not folders:
        said = f"there are no results in {lab.results} to put in a bundle. {set_aside_remark(lab)}"
        raise UsageError(said.rstrip(". "))
    # ZIP is written differently to a pipe, and half a bundle is of no use.
    with tempfile.TemporaryFile() as scratch:
        with zipfile.ZipFile(scratch, "w") as archive:
            for name, pieces in _members(lab, folders, with_patches):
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


def _members(lab: Lab, folders: Sequence[RunData], with_patches: bool) -> Iterator[Member]:
    identity = own_id(lab)
    origins = {
        data.name: Origin(
            label=data.label,
            lab=data.owner or lab_name(lab.name) or "lab",
            lab_id=data.imported.lab_id if data.owner and data.imported else identity,
        )
        for data in folders
    }
    manifest = Manifest(smmlab=__version__, lab_id=identity, runs=origins)
    yield MANIFEST, [manifest.file_text()]
    for data in folders:
        bare = data.as_from(origins[data.name].lab, None) if data.imported else data
        folder = f"runs/{data.name}"
        if bare.run:
            for name, pieces in _measurements(bare, bare.run, with_patches):
                yield f"{folder}/{name}", pieces
        # Not testssl.sh's output, which has the server's headers, and so its cookies.
        for number, found in enumerate(bare.inspections, 1):
            yield f"{folder}/{found.FOLDER}/{number}.json", [outgoing_inspection(found).file_text()]


def _measurements(data: RunData, run: Run, with_patches: bool) -> Iterator[Member]:
    outputs: list[str] = []

    def lines() -> Iterator[str]:
        for stored in data.samples():
            sample = outgoing_sample(run, stored)
            if sample.raw:
                outputs.append(sample.raw)
                sample = sample.model_copy(update={"raw": f"raw/{len(outputs)}.txt"})
            yield sample.model_dump_json() + "\n"

    yield "run.json", [outgoing_run(run, with_patches=with_patches).file_text()]
    yield "samples.jsonl", lines()
    for number, name in enumerate(outputs, 1):
        if (output := data.raw(name)) is not None:
            yield f"raw/{number}.txt", [raw_output(output)]
