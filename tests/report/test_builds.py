"""An audit, scan or attestation counts only for the build that it looked at."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from smmlab.core.modes import all_modes
from smmlab.report.write_report import build_report
from smmlab.results.attestations import Attestation
from smmlab.results.audits import Audit
from smmlab.results.inspections import Check, store_inspection
from smmlab.results.outgoing import outgoing_inspection
from smmlab.security.audit.memory_view import finding
from tests.report.made_up import VANTAGES, drifting, words
from tests.results.fake_runs import fill, new_run
from tests.security.scan.made_up import scan

OLD = {
    "firmware": f"CBET4000 smmlab-{'a' * 16}",
    "server_build": "bookworm-1",
    "server_configuration": "1",
    "openssl": "3.0.1",
}
NEW = OLD | {"firmware": f"CBET4000 smmlab-{'b' * 16}"}
AUDITED, SCANNED, ATTESTED = "could not read that key", "TLS scans: A+", "Attestation passed"


def inspect(lab, build, hours=-1, leak=False, locks=()):
    """All three, that many hours from now."""
    time = datetime.now(UTC) + timedelta(hours=hours)
    names = {"time": time, "lab": "lab", "smmlab": "0", "host": "vm1", "emulated": True}
    findings = [
        finding(name, vantage, vantage in mode.exposed_to or leak)
        for name, mode in all_modes().items()
        for vantage in VANTAGES
    ]
    audit = Audit(
        **names,
        build=build,
        firmware=build["firmware"],
        vantages=dict.fromkeys(VANTAGES, "a place"),
        findings=findings,
        locks=list(locks),
        problems=["the key leaks"] * leak,
    )
    attestation = Attestation(**names, outcome="passed", build_id=build["firmware"][-16:])
    for found in (audit, attestation, scan("smm", time=time, build=build)):
        store_inspection(lab, f"{time:%Y%m%dT%H%M%SZ}-{found.FOLDER}", outgoing_inspection(found))


def findings_of(lab):
    return words(build_report(lab)).partition("Whatever is marked")[0]


def claims(lab):
    said = findings_of(lab)
    return [claim for claim in (AUDITED, SCANNED, ATTESTED) if claim in said]


def exported_table(lab):
    return (lab.results / "report/tables/cost-of-each-mode.csv").read_text()


@pytest.mark.parametrize(
    ("measured", "counted"),
    [
        (OLD | {"kernel": "another"}, [AUDITED, SCANNED, ATTESTED]),
        (NEW, []),
        (OLD | {"server_build": "bookworm-2"}, [ATTESTED]),
        (OLD | {"server_configuration": "2"}, [ATTESTED]),
        (OLD | {"openssl": "3.0.2"}, [ATTESTED]),
        ({}, []),
    ],
)
def test_only_those_of_the_measured_build_count(lab, measured, counted):
    inspect(lab, OLD)
    fill(new_run(lab), drifting, provenance=measured)
    assert claims(lab) == counted
    assert (",no," in exported_table(lab)) == (AUDITED in counted)


def test_the_sections_set_an_earlier_build_apart(lab):
    inspect(lab, OLD, leak=True)
    fill(new_run(lab), drifting, provenance=NEW)
    findings, _, sections = words(build_report(lab)).partition("Whatever is marked")
    assert "leaks" not in findings
    assert "LEAKED" not in findings
    for noun in ("audit of vm1 (emulated)", "scan of vm1", "attestation of vm1 (emulated)"):
        assert f"The {noun} is of an earlier build, and no longer counts: the firmware" in sections
    assert "earlier build" in (lab.results / "report/tables/audit-vm1.csv").read_text()


def test_a_newer_builds_leak_is_an_alarm_but_the_timings_keep_their_own_audit(lab):
    inspect(lab, OLD)
    fill(new_run(lab), drifting, provenance=OLD)
    inspect(lab, NEW, hours=0, leak=True)
    assert "Audit of vm1 (emulated): the key leaks" in findings_of(lab)
    assert claims(lab) == [AUDITED]
    assert "LEAKED" not in exported_table(lab)


@pytest.mark.parametrize(("measured", "counted"), [(OLD, [AUDITED, ATTESTED]), (NEW, [])])
def test_records_without_a_build_count_only_for_the_firmware_they_name(lab, measured, counted):
    inspect(lab, OLD)
    for path in lab.results.glob("*/*/*.json"):
        path.write_text(
            json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "build"})
        )
    fill(new_run(lab), drifting, provenance=measured)
    assert claims(lab) == counted
    rows = {row.partition(",")[0]: row for row in exported_table(lab).splitlines()}
    assert (",no," in rows["smm"]) == bool(counted)
    assert ",no," not in rows["process"]


def test_a_scan_without_a_build_counts_for_the_run_that_it_came_with(lab):
    folder = fill(new_run(lab), drifting, provenance=OLD)
    store_inspection(lab, folder.path.name, scan("smm"))
    assert claims(lab) == [SCANNED]


def test_a_failed_lock_is_a_finding_of_its_build(lab):
    states = {"SMRR covers TSEG": False, "D_LCK is set": True, "Flash is write-protected": None}
    inspect(lab, OLD, locks=[Check(name=n, holds=holds, detail="") for n, holds in states.items()])
    fill(new_run(lab), drifting, provenance=OLD)
    assert [name for name in states if name in findings_of(lab)] == ["SMRR covers TSEG"]
    fill(new_run(lab, experiment="transitions"), lambda *_: 1, provenance=NEW)
    assert "SMRR" in findings_of(lab)  # beside the old build's timings
    fill(new_run(lab), drifting, provenance=NEW)
    assert "SMRR" not in findings_of(lab)


def test_a_host_does_not_borrow_the_audit_of_the_one_beside_it(lab):
    inspect(lab, OLD)
    folder = fill(new_run(lab, ["vm1", "vm2"]), drifting, provenance=OLD)
    fill(folder, drifting, "vm2", provenance=NEW)
    said = findings_of(lab)
    first, _, second = said.partition("On vm2 (emulated)")
    assert (AUDITED in first, AUDITED in second) == (True, False)
    assert "Not audited yet." in second
    assert "Root on vm1 (emulated) only" in said


def test_those_of_a_clock_that_was_ahead_hide_no_later_ones(lab):
    inspect(lab, NEW, hours=80_000)
    inspect(lab, OLD, leak=True)
    fill(new_run(lab), drifting, provenance=OLD)
    assert "the key leaks" in findings_of(lab)
    assert "earlier build" not in findings_of(lab)
