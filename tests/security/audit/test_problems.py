"""Which findings fail an audit."""

from types import SimpleNamespace

import pytest

from smmlab.hosts.shell import Completed
from smmlab.security.audit.audit_host import (
    _AuditRecord,
    _search_from,
    problems_of,
    without_unproven,
)
from smmlab.security.audit.hypervisor import Hypervisor
from smmlab.security.audit.memory_view import finding
from smmlab.security.audit.served_keys import Key
from tests.security.audit.audits import SOUND, VANTAGES


def findings(rows):
    return [
        finding(mode, vantage, found, places=["RAM"] if found else [])
        for mode in SOUND
        for vantage, found in zip(VANTAGES, rows.get(mode, [None] * 4), strict=True)
    ]


def problems(rows):
    return list(problems_of(findings(rows)))


@pytest.mark.parametrize("mode", SOUND)
@pytest.mark.parametrize("vantage", VANTAGES)
def test_any_one_wrong_cell_is_a_problem(mode, vantage):
    row = [found != (name == vantage) for name, found in zip(VANTAGES, SOUND[mode], strict=True)]
    (problem,) = problems(SOUND | {mode: row})
    assert f"the key of {mode} " in problem
    assert f" {vantage}" in problem


@pytest.mark.parametrize(
    ("modes", "unproven"),
    [
        (SOUND, []),
        (["nginx", "smm"], []),
        (["process", "smm"], ["server-memory"]),
        (["smm"], ["server-memory", "root", "bus"]),
    ],
)
def test_not_found_counts_only_beside_a_key_that_must_be_found(modes, unproven):
    said = problems({mode: SOUND[mode] for mode in modes})
    assert [problem.split(" from ")[1].split()[0] for problem in said] == unproven


@pytest.mark.parametrize(
    ("row", "verdicts"),
    [
        (SOUND["smm"], ["not searched", "not searched", "not searched", "found"]),
        ([False, True, False, False], ["not searched", "LEAKED", "not searched", "MISSED"]),
    ],
)
def test_in_up_what_proves_nothing_is_not_searched_and_a_wrong_cell_stays(row, verdicts):
    kept = without_unproven(findings({"smm": row}))
    own = [each for each in kept if each.mode == "smm"]
    assert [each.verdict for each in own] == verdicts
    assert "among server_modes" in own[0].reason
    assert len(list(problems_of(kept))) == sum(each.isupper() for each in verdicts)


@pytest.mark.parametrize("in_up", [False, True])
def test_a_user_who_may_not_read_qemus_memory_fails_only_audit_itself(in_up, monkeypatch):
    monkeypatch.setattr("smmlab.security.audit.hypervisor.ram_start", lambda site: 0)
    refusal = Completed(("dd",), 0, b"", "dd: failed to open '/proc/1/mem': Permission denied")
    site = SimpleNamespace(is_remote=False, run=lambda argv, timeout: refusal)
    dram = SimpleNamespace(NAME="dram", pieces=lambda *_: Hypervisor(site, 1, 1).dram(range(1)))
    record = _AuditRecord("emulated", lenient=in_up)
    _search_from(dram, None, {"smm": Key(None)}, record)
    assert "ptrace_scope" in record.cells["smm", "dram"].reason
    assert bool(record.problems) != in_up
