"""Reading every stored file in full, to find those that are damaged."""

from smmlab.core.places import Lab
from smmlab.results.damage import Damage, collected_damage, skipping_damage
from smmlab.results.inspections import read_inspections
from smmlab.results.nights import read_acceptances, read_nights
from smmlab.results.run_data import KINDS, read_folder
from smmlab.results.store import RunFolder, read_annotations, read_runs


def find_damage(lab: Lab) -> list[Damage]:
    """Raw output is left aside."""
    with collected_damage() as found:
        for folder, run in read_runs(lab, with_set_aside=True):
            for _ in folder.read_samples(run=run):
                pass
        for kind in KINDS:
            read_inspections(lab, kind, with_set_aside=True)
        read_annotations(lab)
        read_nights(lab)
        read_acceptances(lab)
    return found


def damage_in(folder: RunFolder) -> list[Damage]:
    """Looks at one folder's plan, inspections and samples."""
    with collected_damage() as found, skipping_damage():
        for _ in read_folder(folder).samples():
            pass
    return found
