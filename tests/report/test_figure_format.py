"""The width and style of figures, from the command line and from report.yml."""

import pytest
from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.core.errors import UsageError
from smmlab.report.figures import files
from smmlab.report.figures.settings import load_format
from smmlab.report.write_report import build_report
from smmlab.workflows.doctor import results as doctor
from tests.report.made_up import drifting
from tests.results.fake_runs import fill, new_run


@pytest.mark.parametrize("text", ["2.5in", "6.35cm", "63.5 mm", "180.675pt", "180BP"])
def test_a_width_in_any_unit(lab, text):
    assert load_format(lab, text).width == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("figure_width: 3.3", "line 1: figure_width: '3.3' is not a number with a unit"),
        ("figure_width: 8,5cm", "not a number with a unit"),
        ("figure_width: -3in", "not a number with a unit"),
        ("figure_width: 85cm", "not between 5.08cm and 50.8cm"),
        ("figure_widht: 3in", "did you mean figure_width"),
        ("figure_style: gplot", "did you mean ggplot"),
        ("figure_style: absent.mplstyle", "cannot read .*absent.mplstyle: No such file"),
        ("figure_style: http://127.0.0.1:9/a.mplstyle", "No such file"),
    ],
)
def test_a_bad_setting_is_refused_and_doctor_names_it(lab, line, cause):
    (lab.root / "report.yml").write_text(line)
    with pytest.raises(UsageError, match=cause):
        build_report(lab)
    assert any("report.yml, line 1" in finding.detail for finding in doctor.findings(lab))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\nfont.sise: 9", "Bad key font.sise in file .*mine.mplstyle, line 2"),
        (b"font.size: big", "Bad value in file .*mine.mplstyle', line 1"),
        (b"font.size 9", "Missing colon"),
        (b"font.family: No Such Font", "none of the fonts .*: No Such Font"),
        ("font.size: 9".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_style_file_is_refused(lab, content, cause):
    (lab.root / "mine.mplstyle").write_bytes(content)
    with pytest.raises(UsageError, match=f"--figure-style: .*{cause}"):
        load_format(lab, style=str(lab.root / "mine.mplstyle"))


def test_a_lab_keeps_its_format_and_a_change_of_it_draws_again(lab, monkeypatch):
    def formats(*options):
        drawn.clear()
        done = CliRunner().invoke(smmlab, ["-C", str(lab.root), "report", *options])
        assert done.exit_code == 0, done.output
        return set(drawn)

    def record(plot, form, kinds):
        drawn.append((form.width, form.style.get("font.size")))
        return draw(plot, form, kinds)

    drawn, draw = [], files._draw
    monkeypatch.setattr(files, "_draw", record)
    lab.inventory.write_text("[vm]\nvm1\n")
    fill(new_run(lab), drifting)
    (lab.root / "report.yml").write_text("figure_width: 7in\nfigure_style: mine.mplstyle\n")
    (lab.root / "mine.mplstyle").write_text("font.size: 9")
    build_report(lab)  # as each command that measures does
    assert set(drawn) == {(7, 9)}
    assert r"\begin{figure*}" in next(lab.results.glob("report/figures/*.tex")).read_text()
    assert formats() == set()
    (lab.root / "mine.mplstyle").write_text("font.size: 11")
    assert formats() == {(7, 11)}
    assert formats("--figure-width", "4in") == {(4, 11)}
    assert formats("--figure-width", "4in", "--figure-style", "default") == {(4, None)}
