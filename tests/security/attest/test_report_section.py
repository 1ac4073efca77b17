import csv
import subprocess
from datetime import UTC, datetime

import pytest

from smmlab.report.write_report import build_report
from smmlab.results.attestations import Attestation
from smmlab.results.inspections import Check, store_inspection
from tests.labs import new_lab
from tests.report.conftest import lab  # noqa: F401
from tests.report.made_up import MARKUP, words
from tests.results.fake_runs import fill, new_run


def test_a_failure_travels_in_a_bundle_and_stays_text(empty_lab, tmp_path):
    check = Check(name="A check", holds=False, detail=MARKUP)
    names = {"lab": "lab", "smmlab": "0", "host": "vm1", "emulated": True}
    when = datetime(2026, 1, 2, tzinfo=UTC)
    found = Attestation(time=when, **names, outcome="failed", checks=[check])
    store_inspection(empty_lab, "20260102T000000Z-attest", found)
    bundle = tmp_path / "bundle.zip"
    bundle.write_bytes(subprocess.check_output(empty_lab.command("export", "--bundle")))
    with new_lab(tmp_path / "other") as other:
        assert "1 attestation" in other.run("import", bundle).stdout
        page = build_report(other)
    assert "Attestation of lab/vm1 (emulated) failed" in words(page)
    assert "<b id=typed>" not in page.read_text()


def test_the_late_launch_model_adds_the_papers_times_to_ours(lab):  # noqa: F811
    rates = dict.fromkeys(["requests_per_second", "connections_per_second"], 100)
    fill(new_run(lab), lambda *_: rates)
    folder = new_run(lab, ["vm1", "x200"], experiment="tpm")
    fill(folder, lambda *_: 0.002)
    real = {"emulated": False, "provenance": {"late_launch_instruction": "SENTER"}}
    fill(folder, lambda *_: ("unavailable", "no TPM"), "x200", **real)
    page = build_report(lab)

    with (page.parent / "tables/tpm-model.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    place = "inprocess, 1 KiB, TLS 1.2"
    totals = [float(row[f"Model: a handshake on vm1 (emulated) ({place})"]) for row in rows]
    assert totals == pytest.approx([0.5785, 0.43533, 0.0100010773])
    assert all(row["source"].startswith("A model, not a measurement.") for row in rows)
    said = words(page)
    assert "vm1 (emulated): no, as QEMU" in said
    assert "x200: possibly. Its CPU has SENTER, and it has no TPM 2.0" in said
    assert "not available 290 to 900 ms" in said
