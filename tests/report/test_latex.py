"""Figures and tables, as pdflatex sets them in a two-column article."""

import os
import re
import shutil
import subprocess

import pytest

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.blocks import Entry, Table
from smmlab.report.latex.table import latex_table
from smmlab.report.latex.text import latex_figure
from smmlab.report.table_entries import estimate_entry
from tests.report.made_up import TYPED

NEVER_SHRUNK = r"\renewcommand\resizebox[3]{\errmessage{a table was shrunk}}"


def compile_article(folder, parts, options="twocolumn,a4paper", preamble=NEVER_SHRUNK):
    start = rf"\documentclass[{options}]{{article}}\usepackage{{graphicx}}{preamble}"
    body = "\\clearpage\n".join(parts)
    (folder / "all.tex").write_text(f"{start}\\begin{{document}}\n{body}\\end{{document}}\n")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "all"]
    environment = os.environ | {"TEXMFVAR": str(folder)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    assert not re.findall(rb"Overfull .hbox \((?:\d\d|[2-9]).*|Float too large.*", done.stdout)
    return re.findall(r"\\newlabel\{(.*?)\}", (folder / "all.aux").read_text())


def grid(columns, rows):
    entry = estimate_entry(Estimate(1234e-6, 1200e-6, 1300e-6, 6), "s")
    body = [[Entry(f"row{n}"), *[entry] * columns] for n in range(rows)]
    return Table("Times", ["Mode", *(f"column{n}" for n in range(columns))], body, numeric=True)


@pytest.mark.parametrize("options", ["twocolumn,a4paper", "onecolumn"])
def test_a_whole_report_compiles_from_a_folder_of_the_paper(mixed, tmp_path, options):
    report = shutil.copytree(mixed.lab.results / "report", tmp_path / "our-results")
    files = sorted(report.glob("*/*.tex"))
    parts = [rf"\input{{{path.relative_to(tmp_path)}}}" for path in files]
    labels = compile_article(tmp_path, parts, options, NEVER_SHRUNK * ("two" in options))
    assert len(labels) == len(set(labels))
    assert set(labels) >= {f"{path.parent.name[:3]}:{path.stem}" for path in files}


def test_a_users_text_stays_text(mixed, tmp_path):
    shutil.copy(next(mixed.lab.results.glob("report/figures/*.pdf")), tmp_path / "typed.pdf")
    value = Estimate(1, 1, 1, 6)
    rows = [
        [Entry(text), Entry(text, [text]), Entry("1", ["1", text], value=value)] for text in TYPED
    ]
    tables = (Table(TYPED[0], TYPED[:3], rows, numeric, TYPED[1]) for numeric in (True, False))
    parts = [latex_table(table, f"t{at}") for at, table in enumerate(tables)]
    parts.append(latex_figure("typed", " ".join(TYPED), 3.3))
    assert compile_article(tmp_path, parts) == ["tab:t0", "tab:t1", "fig:typed"]


def test_a_table_widens_and_then_splits_in_place_of_shrinking(tmp_path):
    narrow, wide, huge = (
        latex_table(grid(n, rows), f"t{n}") for n, rows in [(2, 7), (6, 7), (20, 500)]
    )
    assert "1.23~ms~{[}1.20--1.30{]}" in narrow
    assert "95\\% confidence interval" in narrow
    assert re.findall(r"\\begin\{(table\*?)\}", narrow + wide) == ["table", "table*"]
    assert huge.count("1.23~ms") == 20 * 500
    assert all("Mode" in part and "row" in part for part in huge.split(r"\begin{table*}")[1:])
    compile_article(tmp_path, [narrow, wide, huge])


def test_a_range_or_a_doubt_is_a_footnote():
    sure = estimate_entry(Estimate(2, 1, 3, 6), "1")
    few = estimate_entry(Estimate(5, 4, 6, 3), "1")
    text = latex_table(Table("", ["A", "B"], [[Entry("a"), sure], [Entry("b"), few]], True), "t")
    assert r"2.00~{[}1.00--3.00{]} " in text
    assert r"5.00~{[}4.00--6.00{]}\,$\dagger$" in text
    assert r"$\dagger$~the range of 3 samples, not an interval." in text
