import csv
import io

from smmlab.report.write_report import build_report
from smmlab.results.export.csv_table import export_csv
from tests.report.made_up import audit, drifting, words
from tests.results.fake_runs import fill, new_run


def table(page, name):
    with (page.parent / "tables" / f"paper-{name}.csv").open() as stream:
        return list(csv.DictReader(stream))


def ticks(cell, repetition):
    ranks = {"min": 10, "q1": 20, "median": 30, "q3": 40, "max": 50}
    found = {f"ticks_{rank}": value * repetition for rank, value in ranks.items()}
    return {"time_per_call": 2e-6, "ticks_per_call": 7, **found}


def test_ours_stand_beside_the_published_and_a_vm_is_never_bare_metal(lab):
    folder = new_run(lab, ["vm1", "laptop"], quick=False, experiment="transitions")
    fill(folder, ticks)
    fill(folder, ticks, "laptop", emulated=False, platform="x200")
    page = build_report(lab)

    smis = {
        row["Machine"]: row["empty-smi"] for row in table(page, "table-v") if row["In"] == "time"
    }
    assert smis == {
        "laptop": "2e-06",
        "vm1 (emulated)": "2e-06",
        "Published: X200": "0.000448",
        "Published: T60": "",
        "Published: KVM on the T60": "0.00131",
    }
    ranks = ("Machine", "Minimum", "First quartile", "Median", "Maximum")
    metal, virtual = (
        [tuple(map(row.get, ranks)) for row in table(page, name) if row["Operation"] == "getpid"]
        for name in ("table-vi", "table-vii")
    )
    assert metal == [
        ("laptop, x200", "10", "100", "150", "450"),
        ("Published: T60", "1133", "1155", "1155", "5211503"),
    ]
    assert [row[0] for row in virtual] == ["vm1 (emulated), q35-tcg", "Published: KVM on the T60"]
    exported = io.StringIO()
    export_csv(lab, exported)
    assert "0.000448" not in exported.getvalue()


def test_figure_4_is_relative_to_no_isolation(lab):
    fill(new_run(lab), drifting, smm_bits=64)
    rows = table(build_report(lab), "figure-4")
    assert [(row["1 KiB"], row["1 MiB"]) for row in rows] == [("0.625", "0.625"), ("0.5", "0.9")]


def test_figure_4_leaves_out_a_wall_with_another_signer(lab):
    fill(new_run(lab), drifting, smm_bits=32)
    ours, _ = table(build_report(lab), "figure-4")
    assert "0.625" not in ours.values()
    assert "inprocess has another signer" in words(build_report(lab))


def test_a_leak_reaches_the_findings(lab):
    run = fill(new_run(lab), drifting, provenance={"firmware": "new"}).path.name
    audit(lab, run, "vm1", leak=("smm", "root"), firmware="new")
    findings = words(build_report(lab)).partition("TLS grades")[0].partition("Whatever is")[0]
    for expected in (
        "Audit of vm1 (emulated): the key leaks",
        "In the audit, that key LEAKED to root.",
        "no LEAKED no yes",
    ):
        assert expected in findings
