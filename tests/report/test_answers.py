"""The first screen and the end of `up`: what isolation costs, and who could read the key."""

import re
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from rich.console import Console

from smmlab.cli import smmlab
from smmlab.cli.summary import show_answers
from smmlab.report.analysis.statistics import Estimate
from smmlab.report.terminal.run_table import summary_table
from smmlab.report.text import wording
from smmlab.report.write_report import build_report
from tests.report.counted import count, counted_run
from tests.report.made_up import audit, words
from tests.results.fake_runs import fill, new_run

COUNTED = (
    "On vm1 (emulated), serving with the key in SMM takes 3.75% more instructions than inprocess "
    "(the wall's cost), and 24.5% more instructions than nginx (the whole system's cost)."
)
AUDITED = (
    "In the audit, a bug in the server, root and a device on the bus could not read that key; "
    "someone with the DRAM could."
)
TIMED = "takes 25% more time than inprocess (the wall's cost), and 56% more time than nginx"
OF_TIME = r"slower|faster|timing|\brate\b|more time|less time|Emulated figures"


def steady(cell, _):
    return {"smm": 64, "inprocess": 80}.get(cell["mode"], 100)


def noisy(cell, repetition):
    return 100 + 30 * (-1) ** repetition * (cell["mode"] == "smm")


def findings(lab):
    """As far as its first fold."""
    page = build_report(lab)
    page.write_text(page.read_text().partition("<main>")[2].partition("<details")[0])
    return words(page)


@pytest.fixture
def end_of_up(lab, capsys, monkeypatch):
    def printed():
        monkeypatch.setenv("COLUMNS", "200")
        show_answers(lab, SimpleNamespace(answers={"report": ["the/page"]}))
        lines = capsys.readouterr().out.splitlines()
        assert max(map(len, lines)) <= 80
        return " ".join(" ".join(lines).split())

    return printed


def run_table(lab, folder):
    console = Console(color_system=None)
    with console.capture() as captured:
        console.print(summary_table(lab, [folder.path.name]))
    return " ".join(captured.get().split())


def compared(lab, *runs):
    command = ["-C", str(lab.root), "compare", *(run.path.name for run in runs)]
    return " ".join(CliRunner().invoke(smmlab, command, catch_exceptions=False).stdout.split())


def test_an_emulated_host_leads_with_its_counts_of_x25519_in_both_places(lab, end_of_up):
    audit(lab, count(counted_run(lab)).path.name, "vm1")
    fill(new_run(lab), steady)
    page, terminal = findings(lab), end_of_up()
    assert page.startswith(f"Findings {COUNTED} {AUDITED}")
    assert terminal.endswith(f"{COUNTED} {AUDITED} Report: the/page")
    assert re.search(r"smm 1\.24\d\d. \S+ no no no yes sealed", page)
    assert re.search(r"smm #{14} 1\.24\d\dx DRAM sealed", terminal)
    for text in (page, terminal):
        assert re.search(r"tpm [# ]*0\.\d{4}\S* (\S+ )?\+ TPM", text)
        assert "out the kernel, where mode process does extra work, and the TPM's own work" in text


def test_a_count_is_never_called_a_time(lab, end_of_up):
    old = count(counted_run(lab), provenance={"firmware": "old"})
    audit(lab, old.path.name, "vm1", firmware="old")
    new = count(counted_run(lab), changed={"smm": 3_000_900}, provenance={"firmware": "new"})
    for text in (
        words(build_report(lab)),
        end_of_up(),
        run_table(lab, new),
        compared(lab, old, new),
    ):
        assert "A count of instructions is not a time." in text
        assert re.findall(OF_TIME, text) == []


@pytest.mark.parametrize(
    ("smm", "said"),
    [
        (3_003_000, r"takes 0\.10% more instructions than inprocess \(.*: tiny, but real\)"),
        (3_000_000, r"takes the same instructions as inprocess, within 0\.0\d%"),
        (2_940_000, r"takes (2\.0|1\.9)\d% fewer instructions than inprocess"),
    ],
)
def test_small_differences_of_counts(lab, smm, said):
    count(counted_run(lab), changed={"smm": smm})
    assert re.search(said, findings(lab))


def test_signers_of_two_word_sizes_give_no_cost_of_the_wall(lab):
    count(counted_run(lab), smm_bits=32)
    text = words(build_report(lab))
    assert "SMM takes 24.5% more instructions than nginx (the whole system's cost)." in text
    assert "not known, as the signer is 32-bit here and 64-bit in inprocess." in text
    assert "3.75%" not in text


@pytest.mark.parametrize(
    ("setup", "label"), [({"emulated": False}, "x"), ({"platform": "q35/host/kvm"}, "x (virtual)")]
)
def test_a_host_that_cannot_count_leads_with_times_and_no_warning(lab, end_of_up, setup, label):
    counts = count(counted_run(lab, ["vm1", "x"]))
    fill(counts, lambda *_: ("unavailable", "it cannot count"), "x", **setup)
    assert findings(lab).startswith(f"Findings {COUNTED}")
    assert "Nothing was counted: it cannot count" in run_table(lab, counts)
    fill(new_run(lab, ["x"]), steady, "x", smm_bits=64, **setup)
    timed = f"On {label}, serving with the key in SMM {TIMED}"
    assert findings(lab).startswith(f"Findings {timed}")
    for text in (findings(lab), end_of_up()):
        assert text.index(timed) < text.index(COUNTED)
        assert "no valid samples" not in text


def test_without_smm_it_says_so_and_takes_no_count_of_a_tpm_in_its_place(lab):
    def stock(cell, _):
        return ("unavailable", "stock") if cell["mode"] == "smm" else 100 + len(cell["mode"])

    fill(counted_run(lab), stock)
    assert re.search("serving in mode process takes .* Mode smm gave no figure", findings(lab))


def test_counts_of_an_earlier_build_say_so(lab):
    count(counted_run(lab), provenance={"firmware": "old"})
    fill(new_run(lab), steady, provenance={"firmware": "new"})
    assert "That is of an earlier build: run smmlab run instructions again." in findings(lab)


def test_an_audit_alone_gives_its_answer(lab, end_of_up):
    audit(lab, "20260102T000000Z-audit", "vm1")
    for text in (findings(lab), end_of_up()):
        assert "root and a device on the bus could not read the key in SMM; someone" in text
        assert "smmlab run instructions" in text


def test_a_leak_stays_on_top_of_many_warnings(lab, end_of_up):
    dead = ["a", "b", "c", "d"]
    folder = count(counted_run(lab, ["vm1", *dead]))
    for host in dead:
        folder.add_failure(host, "it did not boot")
    audit(lab, folder.path.name, "vm1", leak=("smm", "root"))
    assert findings(lab).startswith("Findings Audit of vm1 (emulated): the key leaks")
    assert end_of_up().startswith("Audit of vm1 (emulated): the key leaks")
    assert "root (LEAKED), DRAM" in end_of_up()


@pytest.mark.parametrize(
    ("emulated", "quick", "command"),
    [
        (True, True, "smmlab run instructions --limit vm1"),
        (False, True, "smmlab run handshake --limit vm1"),
        (False, False, "precision: 2%"),
    ],
)
def test_too_noisy_comes_with_what_to_run_next(lab, end_of_up, emulated, quick, command):
    runs = [fill(new_run(lab, quick=quick), noisy, emulated=emulated) for _ in range(2)]
    page = words(build_report(lab))
    for text in (page, end_of_up(), run_table(lab, runs[1]), compared(lab, *runs)):
        assert "too noisy" in text
        assert command in text or "smmlab run --like" in text
        assert "no clear difference" not in text
    assert command in findings(lab)


@pytest.mark.parametrize(
    ("low", "high", "count", "said"),
    [
        (0.9998, 1.00031, 6, "the same within 0.04%"),
        (0.99, 1.02, 6, "the same within 2%"),
        (0.96, 1.01, 6, "the same within 5%"),
        (0.94, 1.01, 6, "too noisy"),
        (0, 1.01, 6, "too noisy"),
        (0.99, 1.01, 3, "too few repetitions to judge"),
        (1.00001, 1.0003, 6, None),
    ],
)
def test_what_an_interval_says(low, high, count, said):
    assert wording.doubt(Estimate((low + high) / 2, low, high, count)) == said


def test_an_interval_that_excludes_one_is_not_rounded_to_it():
    assert wording.ratio_and_spread(Estimate(1.02, 1.0004, 1.04, 6))[1].startswith("1.0004")


def test_one_counted_run_each_shows_a_change_to_the_signer_that_modes_share(lab):
    changed = {"inprocess": 3_015_000, "process": 3_018_000, "smm": 3_128_000, "sealed": 4_020_000}
    text = compared(lab, count(counted_run(lab)), count(counted_run(lab), changed=changed))
    assert re.search(r"smm, X25519 \S+ \S+ 1\.00[45]\d higher", text)
    assert re.search(r"nginx, X25519 \S+ \S+ [\d.]+ the same within", text)
