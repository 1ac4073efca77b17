import csv

import pytest

from smmlab.report.write_report import build_report
from tests.report.made_up import drifting, words
from tests.results.fake_runs import fill, new_run


def batched(cell, _):
    mean = min(cell["batch"], cell["concurrency"])
    rates = dict.fromkeys(["requests_per_second", "connections_per_second"], 1000)
    return {**rates, "batch_mean": mean, "smi_time_longest": mean / 1000}


def table(page, host, kind):
    with (page.parent / "tables" / f"batching-{host}-{kind}.csv").open() as stream:
        return {(row["Limit"], row["Clients"]): row for row in csv.DictReader(stream)}


def test_the_model_follows_the_measured_batches_and_says_what_it_is(lab):
    folder = new_run(lab, ["vm1", "laptop"], experiment="batching")
    fill(folder, batched)
    fill(folder, batched, "laptop", emulated=False, platform="x200")
    page = build_report(lab)

    measured = table(page, "vm1", "measured")["8", "8"]
    assert (measured["Latency"], measured["Longest SMI"]) == ("0.008", "0.008")
    model = table(page, "vm1", "model")
    names = ("SMI time for a handshake", "gain in signing", "gain in handshakes")
    for cell, expected in {
        ("8", "8"): [56e-6, (878 + 448) / (878 + 56), (1000 + 448) / (1000 + 56)],
        ("8", "1"): [448e-6, 1, 1],
    }.items():
        assert [float(model[cell][f"Model: {name}"]) for name in names] == pytest.approx(expected)
        assert model[cell]["source"].startswith("A model, not a measurement.")
    assert "Model: gain in handshakes" not in table(page, "laptop", "model")["8", "8"]


def test_both_charts_are_drawn_from_the_cells_that_ran(drawn_lab):
    def patchy(cell, repetition):
        return ("invalid", "no") if cell["concurrency"] == 1 else batched(cell, repetition)

    fill(new_run(drawn_lab, experiment="batching"), patchy)
    figures = build_report(drawn_lab).parent / "figures"
    assert "Latency (ms)" in (figures / "batching-vm1-latency.svg").read_text()
    assert "Longest SMI (ms)" in (figures / "batching-vm1-longest-smi.svg").read_text()


def test_without_smis_there_is_no_section(lab):
    fill(new_run(lab), drifting)
    fill(new_run(lab, experiment="batching"), lambda *_: ("unavailable", "stock firmware"))
    assert "A model" not in words(build_report(lab))
