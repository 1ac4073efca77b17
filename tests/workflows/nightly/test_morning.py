"""What a night's summary and the report's top say the morning after."""

import json
import re
from datetime import timedelta

import pytest

from smmlab.ansible.playbook import Outcome
from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.report import write_report
from smmlab.report.analysis.selection import Selection
from smmlab.report.history.alarms import review
from smmlab.report.latest_night import night_blocks
from smmlab.report.sections import findings
from smmlab.results import clock
from smmlab.results.nights import Verdict
from smmlab.results.records import Metric
from smmlab.workflows.nightly import start
from smmlab.workflows.nightly.cycle import run_night
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import Settings
from smmlab.workflows.nightly.stages import HostStages
from tests.report.history.counted import add_run, counted_plan
from tests.report.history.made_up import FIRST, check
from tests.report.made_up import words

TIMES = "\N{MULTIPLICATION SIGN}"
RATE = Metric(label="Requests a second", unit="1/s", better="higher", main=True)
TIMED = counted_plan().model_copy(update={"experiment": "handshake", "metrics": {"rate": RATE}})
RATES = {"nginx": 500, "inprocess": 440, "smm": 400}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: FIRST + timedelta(2))
    monkeypatch.setattr(write_report, "_sections", lambda: [findings])  # charts take seconds
    return Lab(tmp_path / "room")


def top(lab):
    verdict, *rest = night_blocks(Selection(lab))
    return [verdict.text, *(entry.text for block in rest for entry in block.entries)]


def page(lab):
    return words(lab.results / "report/index.html")


def timed(lab, day, factor=1, host="x200", spread=0.01, **more):
    return add_run(
        lab, day, {"smm": factor}, plan=TIMED, host=host, usual=RATES, spread=spread, **more
    )


def live_night(lab, monkeypatch, day, factor=1, **settings):
    """The real cycle, with a made-up run in place of the hosts' stages."""

    def run(stages, _):
        made = add_run(lab, day, {"smm": factor}, night=False, firmware=f"f{factor}")
        tagged = made.model_copy(update={"night": stages.record.night.id})
        (lab.results / made.id / "run.json").write_text(tagged.model_dump_json())
        stages.record.amend(runs=(made.id,))
        stages.measured = True

    monkeypatch.setattr(HostStages, "run", run)
    monkeypatch.setattr(clock, "now", lambda: FIRST + timedelta(36500))
    return run_night(NightRecord(lab, None), Settings(**settings), None, ())


def test_the_figures_their_change_and_the_verdict(lab):
    add_run(lab, 0, spread=0)
    figures = f"3,200,000 instructions a request, 1.28{TIMES} nginx, 1.03{TIMES} inprocess"
    assert top(lab) == [
        "The night of 2026-01-01 02:30 UTC: all is well.",
        f"vm1 (emulated), smm, X25519: {figures}. There is no earlier night to compare.",
    ]
    add_run(lab, 1, {"smm": 1.0008}, spread=0)
    assert top(lab)[1].endswith("inprocess. No change since the night before, within 0.08%.")
    add_run(lab, 2, {"smm": 1.0008 * 1.005, "inprocess": 1.005}, spread=0)
    verdict, line = top(lab)
    assert verdict == "The night of 2026-01-03 02:30 UTC: 1 regression."
    assert re.findall(r"\(([^)]*)\)", line) == ["emulated", "+0.50%", "+0.50%", "no change"]
    check(lab, "--accept", review(lab).alarms[0].id)
    assert top(lab)[0].endswith("all is well.")


def test_a_gain_shows_and_a_run_by_hand_is_not_called_a_night(lab):
    add_run(lab, 0.5, night=False, spread=0)
    add_run(lab, 1, {"smm": 0.99}, spread=0)
    before = top(lab)
    assert "a request (-1.00%)" in before[1]
    assert before[1].endswith("Changes are since the run of 2026-01-01 14:30 UTC.")
    add_run(lab, 1.5, {"smm": 1.1}, night=False)
    assert top(lab) == before


def test_noise_in_times_is_no_change_and_a_real_one_is(lab):
    for day, factor in enumerate([1, 1.03]):
        timed(lab, day - 20, factor)
    assert top(lab)[1].endswith("it takes more nights to tell a small one.")
    for day in range(2, 12):
        timed(lab, day - 20, 1 + day % 2 * 0.03)
    line = top(lab)[1]
    assert re.match(
        rf"x200, smm, X25519: 4\d\d requests a second, 1.2\d{TIMES} the time of ng", line
    )
    assert line.endswith("inprocess. No change beyond the noise since the night before.")
    timed(lab, -8, 0.5)
    assert re.search(r"second \(-5\d\.\d%\), .* nginx \(\+10\d\.\d%\)", top(lab)[1])
    timed(lab, -7)
    assert re.search(r"second \(\+\d+\.\d%\)", top(lab)[1])


def test_a_failed_or_old_night_does_not_pass_for_a_good_one(lab, monkeypatch):
    for day in range(3):
        add_run(lab, day, verdicts=[Verdict(stage="audit", host="vm1", status="failed")])
    assert ": 1 failure. What failed: audit on vm1." in top(lab)[0]
    assert "No night has run since" not in top(lab)[0]
    monkeypatch.setattr(clock, "now", lambda: FIRST + timedelta(9))
    assert "No night has run since" in top(lab)[0]


def test_every_summary_of_a_night_has_its_figures(lab, monkeypatch, web):
    live_night(lab, monkeypatch, 0)
    summary = live_night(lab, monkeypatch, 1, 1.005, webhook=web.address)
    (line,) = summary.figure_lines
    assert re.search(r"a request \(\+0\.[45]\d%\).*Changes are since the night before", line)
    hook = json.loads(web.requests[0][2])
    assert line in hook["text"]
    assert line in page(lab)
    assert "UTC: 1 regression." in page(lab)
    assert "Changes are since" in (lab.results / "nightly/summary.md").read_text()
    stored = json.loads((lab.results / "nightly/summary.json").read_text())
    assert (stored["figures"], stored["verdict"]) == (hook["figures"], "1 regression")
    assert [each["against"] for each in stored["figures"]] == [None, "nginx", "inprocess"]
    assert stored["figures"][2]["change"] == pytest.approx(0.005, abs=0.0005)


def test_the_report_has_the_verdict_of_the_same_night_however_it_ends(lab, monkeypatch, web):
    web.statuses.append(404)
    live_night(lab, monkeypatch, 0, heartbeat=web.address)
    assert "1 failure. What failed: heartbeat." in page(lab)

    def refuse(*_):
        assert "has not finished" in page(lab)
        raise LabError("no host answers")

    monkeypatch.setattr(HostStages, "run", refuse)
    (failure,) = run_night(NightRecord(lab, None), Settings(), None, ()).night.failures
    assert failure.detail == "no host answers"
    assert "What failed: start." in page(lab)
    assert "smm, X25519: " not in page(lab)
    live_night(lab, monkeypatch, 1)
    assert "all is well" in page(lab)
    start.report_failed_start(lab, Settings(), LabError("nightly.yml is bad"))
    assert "What failed: start." in page(lab)


def test_a_host_that_cannot_count_does_not_fail_the_night(lab, monkeypatch):
    run = add_run(lab, 0, host="x200", usual=None)
    outcome = Outcome(exit_status=0, log=lab.root, hosts=["x200"], answers={"runs": [[run.id]]})
    monkeypatch.setattr(HostStages, "_play", lambda *_: outcome)
    stages = HostStages(NightRecord(lab, None), Settings(), 0)
    assert stages._measure(["x200"]) == ["x200"]
    assert stages.record.night.failures == []
