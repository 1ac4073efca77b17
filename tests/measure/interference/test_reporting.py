import csv
import json

from smmlab.experiment.load import load_experiment
from smmlab.measure.new_run import start_run
from smmlab.measure.tools.interference.sources import source_of
from smmlab.report.write_report import build_report
from smmlab.results.store import run_folder
from tests.report.made_up import words
from tests.results.fake_runs import fill

PROVENANCE = {"firmware_manifest": {"flavour": "delay"}, "smi_stops": "one core"}
BLANK = dict.fromkeys(("svg", "pdf", "png"), b'<svg viewBox="0 0 1 1"/>')


def made_up(cell, repetition):
    """A signature takes half a millisecond, and 800 a second need a batch of 4."""
    source = source_of(cell["source"])
    if source.kind == "timer" or (cell["source"] == "sign 800/s in 2" and repetition == 1):
        return "unavailable", "no such thing here"
    if cell["source"] == "sign 800/s in 1":
        return "unavailable", "it cannot keep up"
    length = source.stay_us / 1e6 + source.batch / 2000
    share = source.burst * length * 1e6 / source.period_us
    ranks = [f"smi_time_{rank}" for rank in ("least", "median", "p90", "p99", "longest")]
    times = dict.fromkeys(["gap_longest", "timer_latency_longest", *ranks * bool(length)], length)
    stall = {"stall_p99": length} if length else {}
    return {"throughput": 1 - share, "smm_share": share, "billed_share": 1, **times, **stall}


def measured(lab):
    for plan in load_experiment("interference", lab).full_plans:
        if plan.experiment.endswith(("throughput", "signing")):
            fill(run_folder(lab, start_run(lab, plan, ["vm1"])), made_up, provenance=PROVENANCE)


def table(page, name):
    with (page.parent / "tables" / f"interference-vm1-{name}.csv").open() as stream:
        return {row[0]: row for row in csv.reader(stream)}


def test_the_section_answers_a_budget_and_cites_the_paper(empty_lab):
    measured(empty_lab)
    page = build_report(empty_lab, latency_budget=0.003)
    said = words(page)
    assert "Its firmware was the flavour delay. Measured here, an SMI stops one core." in said
    assert "Within 3.00 ms, the largest batch is 4, at 800 signatures a second." in said
    assert "150 \N{MICRO SIGN}s none fits" in said
    # 800 a second in twos would fit, but the host once failed to keep that up.
    assert "1.00 ms 2 at 200/s p99 1.00 ms 200 in 1" in said
    assert "Not available: no such thing here." in said
    assert {"0.9", str(1 / 1.108)} <= {*table(page, "throughput")["long (100ms every 1s)"]}
    figures = page.parent / "figures"
    assert "Intel's 150" in (figures / "interference-vm1-durations.svg").read_text()
    assert "the time left" in (figures / "interference-vm1-throughput.svg").read_text()


def test_a_stored_p99_of_25_smis_is_not_shown(empty_lab, monkeypatch):
    monkeypatch.setattr("smmlab.report.figures.files._draw", lambda *_: BLANK)
    measured(empty_lab)
    for path in empty_lab.results.glob("*signing/samples*"):
        samples = [json.loads(line) for line in path.read_text().splitlines()]
        lines = (json.dumps(each | {"evidence": {"raised": 25}}) + "\n" for each in samples)
        path.write_text("".join(lines))
    page = build_report(empty_lab)
    assert "1.00 ms 2 at 200/s longest gap 1.00 ms" in words(page)
    assert "under 100 SMIs" in table(page, "smis")["sign 200/s in 32"]


def test_a_budget_needs_its_unit(empty_lab):
    assert "150us, 2ms" in empty_lab.run("report", "--latency-budget", "2", status=2).stderr
