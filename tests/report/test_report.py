import pytest
from matplotlib.figure import Figure
from rich.console import Console

from smmlab.core.errors import LabError
from smmlab.core.modes import all_modes
from smmlab.report.analysis import select_studies
from smmlab.report.analysis.gaps import gaps
from smmlab.report.analysis.select_studies import latest_studies
from smmlab.report.figures.palette import style_of
from smmlab.report.terminal.run_table import summary_table
from smmlab.report.write_report import build_report
from tests.report.made_up import MARKUP, drifting, words
from tests.results.fake_runs import fill, new_run

SMM = {"mode": "smm", "size": 1024, "tls": "1.2"}


def test_no_results_is_an_error(lab):
    with pytest.raises(LabError, match="no results"):
        build_report(lab)


def test_ratios_are_paired_and_leave_out_invalid_samples(lab):
    def rate(cell, repetition):
        return ("invalid", "x") if (cell, repetition) == (SMM, 1) else drifting(cell, repetition)

    fill(new_run(lab), rate)
    (study,) = latest_studies(lab)
    ratio, value = study.ratio(SMM), study.value(SMM)
    assert (ratio.low, ratio.high, ratio.count) == (0.5, 0.5, 5)
    assert (value.low, value.median, value.high) == (100, 200, 300)


def test_runs_are_not_pooled_and_a_newer_failure_is_told(lab):
    fill(new_run(lab), lambda *_: 1)
    used = fill(new_run(lab), lambda *_: 2).path.name
    failed = new_run(lab)
    failed.add_failure("vm1", "it did not boot")
    (study,) = latest_studies(lab)
    assert (study.run.id, study.value(SMM).low, study.value(SMM).count) == (used, 2, 6)
    page = build_report(lab).read_text()
    assert f"A newer run, {failed.path.name}, gave no valid samples: it did not boot." in page
    assert build_report(lab).read_text() == page


def test_a_lab_whose_only_run_failed_still_gets_a_report(lab):
    new_run(lab).add_failure("vm1", "it did not boot")
    assert "This run gave no valid samples: it did not boot." in build_report(lab).read_text()


def test_an_empty_run_gives_its_commonest_reason(lab):
    fill(new_run(lab), lambda _, n: ("unavailable", "rare" if n == 1 else "usual"))
    assert "This run gave no valid samples: usual." in build_report(lab).read_text()


def test_each_mode_has_its_own_colour():
    assert len({style_of(mode).colour for mode in all_modes()}) == len(all_modes())


def test_the_terminal_table_fits_and_marks_doubt(mixed):
    lab, run_id = mixed.lab, mixed.run
    console = Console(width=200, color_system=None)
    with console.capture() as captured:
        console.print(summary_table(lab, [run_id]))
    assert max(len(line.rstrip()) for line in captured.get().splitlines()) <= 80
    lines = [" ".join(line.split()) for line in captured.get().splitlines()]
    assert f"handshake on vm1 (emulated), run {run_id}" in lines
    assert "smm" + " 175 0.50x" * 3 in lines
    assert "openssl" + " 351 ~1.00x" * 3 in lines
    assert "inprocess" + " 160 ?0.80x" * 3 in lines
    assert "smm" + " not available" * 3 in lines
    assert "No valid samples: it did not boot" in lines


def test_a_terminal_table_of_modes_alone_has_no_empty_heading(lab):
    lab.experiments.mkdir()
    few = "{tool: h2load, factors: {mode: [nginx, smm]}, baseline: nginx}"
    (lab.experiments / "few.yml").write_text(few)
    run = fill(new_run(lab, experiment="few"), lambda *_: 5).path.name
    console = Console(color_system=None)
    with console.capture() as captured:
        console.print(summary_table(lab, [run]))
    first_words = [line.split()[0] for line in captured.get().splitlines() if line.strip()]
    assert first_words[1:4] == ["Samples:", "nginx", "smm"]


def test_a_lesser_run_displaces_a_full_one_only_if_the_host_has_changed(lab):
    full = fill(new_run(lab, quick=False), drifting).path.name
    quick = fill(new_run(lab), drifting).path.name
    cut = fill(new_run(lab, quick=False), lambda _, repetition: 1 if repetition == 1 else None)
    assert [study.run.id for study in latest_studies(lab)] == [full]
    assert (
        f"A newer run, {cut.path.name}, is quick, short or unfinished"
        in build_report(lab).read_text()
    )
    assert f"{full} on" not in build_report(lab, [quick]).read_text()
    changed = fill(new_run(lab), drifting, provenance={"kernel": "newer"}).path.name
    assert [study.run.id for study in latest_studies(lab)] == [changed]


def test_a_long_title_stays_inside_its_chart(drawn_lab, monkeypatch):
    lab, overhangs = drawn_lab, []

    def measure(figure, *arguments, **options):
        figure.draw_without_rendering()
        overhangs.append(figure.get_tightbbox().x1 - figure.get_figwidth())
        save(figure, *arguments, **options)

    save = Figure.savefig
    monkeypatch.setattr(Figure, "savefig", measure)
    folder = new_run(lab, ["modern"], experiment="hef")
    first = {**folder.read_run().plan.cells[0], "mode": ""}
    fill(folder, lambda cell, _: 5000 if {**cell, "mode": ""} == first else None, "modern")
    build_report(lab)
    assert max(overhangs) <= 0


def test_any_experiment_is_shown_with_its_units_and_exclusions(drawn_lab):
    lab = drawn_lab
    lab.experiments.mkdir()
    (lab.experiments / "mine.yml").write_text(f"""
        tool: {{command: x, metrics: {{wait: {{pattern: (.), unit: ms, better: lower}}}}}}
        factors: {{disk: [old, '{MARKUP}'], depth: [1, 2]}}
        exclude: {{disk: old, depth: 2}}
        baseline: old
    """)
    fill(new_run(lab, experiment="mine"), lambda cell, _: 4e-3 if cell["disk"] == "old" else 1e-3)
    times = {"getpid": 2e-7, "empty-smi": 4.48e-4}
    fill(new_run(lab, experiment="transitions"), lambda cell, _: times.get(cell["operation"]))
    page = build_report(lab).read_text()
    assert "<b id=typed>" not in page
    for expected in (
        "gives 1.00 ms (wait): 75% less than disk old",
        "excluded",
        "empty-smi gives 448 \N{MICRO SIGN}s (time for a call): 2,240 times that of getpid",
    ):
        assert expected in page


def test_samples_from_two_builds_in_one_run_are_not_pooled(lab):
    folder = new_run(lab)
    fill(folder, lambda _, n: 1 if n <= 2 else None, provenance={"firmware": "old"})
    fill(folder, lambda _, n: 2 if n > 2 else None, provenance={"firmware": "new"})
    (study,) = latest_studies(lab)
    assert (study.value(SMM).low, study.value(SMM).count) == (2, 4)
    assert study.setup.provenance == {"firmware": "new"}
    assert [(gap.kind, gap.samples) for gap in gaps(study)] == [("set aside", 42)]


def test_old_runs_are_not_read_for_the_latest(lab, monkeypatch):
    runs = [fill(new_run(lab), drifting).path.name for _ in range(3)]
    read, real = [], select_studies.read_by_host
    monkeypatch.setattr(
        select_studies, "read_by_host", lambda f, run: read.append(run.id) or real(f, run)
    )
    latest_studies(lab)
    assert read == runs[-1:]


def test_two_runs_of_one_host_stand_side_by_side_under_their_ids(lab):
    runs = [fill(new_run(lab), drifting).path.name for _ in range(2)]
    text = words(build_report(lab, runs))
    assert f"On vm1 (emulated) in {runs[0]} and vm1 (emulated) in {runs[1]}, serving" in text


def test_many_hosts_are_summed_up(lab):
    hosts = [f"h{number}" for number in range(1, 6)]
    folder = new_run(lab, hosts)
    for number, host in enumerate(hosts, 1):
        smm = 100 / (1 + number / 10)
        fill(folder, lambda cell, _, smm=smm: smm if cell["mode"] == "smm" else 100, host)
    text = words(build_report(lab))
    assert "On 5 hosts (5 emulated), serving with the key in SMM takes 10% to 50% more" in text
    assert "Not audited yet. Run smmlab audit to check that a bug in the server, root and" in text
    assert "not searched" not in text


def test_values_at_and_below_zero_are_drawn(drawn_lab):
    lab = drawn_lab
    lab.experiments.mkdir()
    (lab.experiments / "mine.yml").write_text("""
        tool: {command: x, metrics: {drift: {pattern: (.), unit: s, better: lower}}}
        factors: {clock: [a, b]}
        baseline: a
    """)
    fill(new_run(lab, experiment="mine"), lambda cell, n: 0 if cell["clock"] == "a" else -n)
    assert "clock b gives -5.00 s (drift)." in words(build_report(lab))
