import pytest
from rich.console import Console

from smmlab.report.analysis.comparison import compare
from smmlab.report.terminal.compare import comparison_text
from smmlab.report.terminal.run_table import summary_table
from smmlab.report.text import wording
from smmlab.report.write_report import build_report
from smmlab.results.records import Metric
from tests.report.made_up import words
from tests.results.fake_runs import fill, new_run

OWN = """
description: An own tool
tool:
  command: echo "$kind"
  public: [kind]
  metrics:
    speed: {{pattern: '(\\d+)', unit: '{unit}', better: higher}}
factors:
  kind: [a, b]
baseline: a
repetitions: 3
"""


def printed(renderable):
    console = Console(width=100)
    with console.capture() as captured:
        console.print(renderable)
    return captured.get()


@pytest.mark.parametrize(("unit", "shown"), [("1/s", "120/s"), ("ticks", "120 ticks")])
def test_an_own_tools_unit_is_in_every_output(lab, unit, shown):
    (lab.root / "experiments").mkdir()
    (lab.root / "experiments/own.yml").write_text(OWN.format(unit=unit))
    folder = new_run(lab, ["a", "b"], experiment="own")
    for host in "ab":
        fill(folder, lambda *_: 120, host)
    page = build_report(lab)
    assert f"gives {shown}" in words(page)
    assert shown in (page.parent / "tables/own-a.md").read_text()
    assert (
        f"{shown} | too few samples" in (page.parent / "tables/distribution-own-a.md").read_text()
    )
    assert shown in printed(summary_table(lab, [folder.path.name]))
    assert shown in printed(comparison_text(compare(lab, "a", "b")))


def test_a_unit_is_left_out_only_where_the_label_says_it():
    labels = ("Speed", "Requests a second", "Ops per second", "Secondary hits")
    assert [wording.unit_suffix("1/s", label) for label in labels] == [" (1/s)", "", "", " (1/s)"]


def test_more_errors_a_second_is_not_faster():
    errors = Metric(label="Errors", unit="1/s", better="lower")
    assert wording.difference(1.5, errors) == "50% more than"
