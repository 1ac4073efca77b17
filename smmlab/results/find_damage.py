"""Reading every stored file in full, to find those that are damaged."""

from smmlab.core.places import Lab
from smmlab.results.damage import Damage, collected_damage, skipping_damage
from smmlab.results.inspections import read_inspections
from smmlab.results.nights import read_acceptances, read_nights
from smmlab.results.run_data import KINDS
from smmlab.results.store import RunFolder, read_record, read_runs


def find_damage(lab: Lab) -> list[Damage]:
    """Raw output is left aside."""
    with collected_damage() as found:
        for folder, run in read_runs(lab):
            for _ in folder.read_samples(run=run):
                pass
        for kind in KINDS:
            read_inspections(lab, kind)
        read_nights(lab)
        read_acceptances(lab)
    return found


def damage_in(folder: RunFolder) -> list[Damage]:
    """In its plan, samples and inspections."""
    with collected_damage() as found:
        if folder.is_measured:
            with skipping_damage():
                for _ in folder.read_samples():
                    pass
        for kind in KINDS:
            for path in folder.path.glob(f"{kind.FOLDER}/*.json"):
                with skipping_damage():
                    read_record(path, kind)
    return found
