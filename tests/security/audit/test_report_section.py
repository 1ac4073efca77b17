import html
import re
from datetime import UTC, datetime

from smmlab.core.places import Lab
from smmlab.report.write_report import build_report
from smmlab.results.audits import Audit
from smmlab.results.inspections import Check, store_inspection
from smmlab.results.store import new_run_folder
from smmlab.security.audit.memory_view import finding


def store(lab, day, host, root_finds, problems=()):
    time = datetime(2026, 1, day, tzinfo=UTC)
    from_root = {"places": ["TSEG at 0x10, big-endian"]} if root_finds else {}
    audit = Audit(
        time=time,
        lab="lab",
        smmlab="0",
        host=host,
        emulated=host == "vm1",
        firmware="<b>typed</b>",
        vantages={"root": "as root", "dram": "the chips"},
        findings=[
            finding("smm", "dram", None, reason="there is no way in"),
            finding("smm", "root", root_finds, searched_bytes=1 << 30, **from_root),
        ],
        locks=[Check(name="D_LCK is set", holds=not root_finds, detail="SMRAMC")],
        problems=list(problems),
    )
    run = new_run_folder(lab, "audit", time).path.name
    store_inspection(lab, run, audit)
    return run


def words(lab, *runs):
    page = build_report(lab, runs).read_text()
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def test_each_hosts_latest_audit_is_shown(tmp_path):
    lab = Lab(tmp_path)
    leaky = store(lab, 1, "vm1", True, ["the key leaks"])
    store(lab, 2, "vm1", False)
    store(lab, 1, "x200a", False)

    text = words(lab)
    assert "vm1 (emulated) 2026-01-02 00:00 UTC, <b>typed</b>" in text
    assert "x200a 2026-01-01" in text
    assert text.count("Mode root dram smm not found in 1,024 MiB not searched") == 2
    assert "Not searched: there is no way in." in text
    assert "LEAKED" not in text

    text = words(lab, leaky)
    for expected in ("Problem: the key leaks", "smm LEAKED", "D_LCK is set no", "TSEG at 0x10"):
        assert expected in text
    assert "what its mode predicts" not in text
