"""Looking after stored results: naming what is damaged, and tidying the raw output of the rest."""

from smmlab.results.damage import collected_damage, report_damage
from smmlab.results.find_damage import find_damage
from smmlab.results.nights import read_nights
from smmlab.results.raw_output import tidy_raw_output
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import Settings

_STAGE = "stored results"


def tidy_results(record: NightRecord, settings: Settings) -> None:
    """Damage fails only the first night that finds it, so that it is notified once."""
    lab = record.lab
    damage = find_damage(lab)
    report_damage(*damage)
    # A damaged run's raw output may be all that is left of its samples.
    spared = {each.folder_name(lab) for each in damage}
    with collected_damage(damage.append):
        done = tidy_raw_output(lab, settings.compress_after, settings.prune_after, spared)
    record.note("tidy", "passed", done)
    if not damage:
        return
    verdicts = (verdict for night in read_nights(lab) for verdict in night.verdicts)
    known = {line for each in verdicts if each.stage == _STAGE for line in each.detail.split("\n")}
    lines = sorted((each.within(lab) for each in damage), key=lambda line: line in known)
    record.note(_STAGE, "skipped" if known.issuperset(lines) else "failed", "\n".join(lines))
