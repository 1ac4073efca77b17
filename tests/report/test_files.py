"""The figures and tables beside the page, and frozen reports."""

import csv
import os
import re
import shutil

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.colors import to_rgb

from smmlab.core.errors import UsageError
from smmlab.core.modes import all_modes
from smmlab.report.blocks import Entry, Table
from smmlab.report.figures import files as figure_files
from smmlab.report.figures.palette import style_of
from smmlab.report.table_files import table_files
from smmlab.report.write_report import build_report
from tests.labs import DrivenLab
from tests.report.made_up import TYPED, drifting
from tests.results.fake_runs import fill, new_run

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
COLOUR_BLINDNESS = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def typed_table():
    rows = [[Entry(text), Entry(text, [text])] for text in TYPED]
    return table_files(Table(TYPED[0], TYPED[:2], rows, source=TYPED[1]), "typed")


def test_every_chart_and_table_has_its_files(mixed):
    folder = mixed.lab.results / "report"
    text = (folder / "index.html").read_text()
    linked = re.findall(r'href="((?:figures|tables)/[^"]+)"', text)
    assert len(set(linked)) == 5 * text.count("<svg") + 3 * text.count("<table")
    assert {str(path) for path in contents(folder)} == {*linked, "index.html", "files.json"}
    stem = folder / "figures" / "handshake-vm1-tls-1-2"
    assert stem.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert b"/FontFile2" in stem.with_suffix(".pdf").read_bytes()
    assert b"/Type3" not in stem.with_suffix(".pdf").read_bytes()
    assert f"{mixed.run} on vm1 (emulated)" in stem.with_suffix(".txt").read_text()


def test_a_tables_csv_has_unrounded_numbers_and_its_run(mixed):
    with (mixed.lab.results / "report/tables/handshake-vm1-tls-1-2.csv").open() as stream:
        row = {row["Mode"]: row for row in csv.DictReader(stream)}["smm"]
    figures = [row[f"1 KiB{part}"] for part in ("", ": low", ": high", ": n", ": unit")]
    assert figures == ["175", "50", "300", "6", "1/s"]
    assert row["source"] == f"From quick run {mixed.run} on vm1 (emulated)."


def test_markdown_and_csv_give_a_users_text_back():
    files = typed_table()
    tokens = MarkdownIt().enable("table").parse(files["md"].decode())
    cells = [token.children for token in tokens if token.type == "inline"][1:]
    assert {child.type for cell in cells for child in cell} == {"text"}
    assert [cell[0].content for cell in cells][2:-1:2] == TYPED
    first = [row[0] for row in csv.reader(files["csv"].decode().splitlines())][1:]
    assert first == [TYPED[0], TYPED[1], "'=1+1", TYPED[3]]


def test_a_frozen_report_has_the_same_bytes_anywhere_and_later(mixed, tmp_path):
    moved = DrivenLab(shutil.copytree(mixed.lab.root, tmp_path / "moved"))
    fill(new_run(moved), lambda *_: 1)
    (tmp_path / "matplotlibrc").write_text("font.family: serif\nsavefig.transparent: true\n")
    changed = {"TZ": "Asia/Tokyo", "PYTHONHASHSEED": "7", "MATPLOTLIBRC": str(tmp_path)}
    moved.run("report", "--runs", mixed.run, "--out", tmp_path / "out", env=os.environ | changed)
    assert contents(tmp_path / "out") == contents(mixed.lab.results / "report")


def test_only_a_reports_own_files_are_replaced_or_removed(lab, tmp_path):
    out = tmp_path / "paper"
    (out / "figures").mkdir(parents=True)
    (out / "figures/mine.svg").write_text("mine")
    first, second = (fill(new_run(lab, [h]), drifting, h).path.name for h in ("one", "two"))
    build_report(lab, [first], out)
    build_report(lab, [second], out)
    assert not list(out.glob("*/*-one*"))
    assert list(out.glob("*/*-two*"))
    assert (out / "figures/mine.svg").read_text() == "mine"

    (out / "tables/handshake-one-tls-1-2.tex").write_text("mine")
    before = contents(out)
    with pytest.raises(UsageError, match=r"handshake-one-tls-1-2\.tex is not a report's own"):
        build_report(lab, [first], out)
    assert contents(out) == before


def test_only_changed_or_damaged_charts_are_drawn_again(lab, monkeypatch):
    fill(new_run(lab), drifting)
    folder = build_report(lab).parent
    drawn, draw = [], figure_files._draw
    monkeypatch.setattr(figure_files, "_draw", lambda p, *f: drawn.append(p.name) or draw(p, *f))
    (folder / "figures/distribution-handshake-vm1.png").write_text("damaged")
    fill(new_run(lab, ["vm2"], experiment="transitions"), lambda *_: 1, "vm2")
    build_report(lab)
    # The ratios are now among more, so their intervals have widened.
    again = ["handshake vm1 TLS 1.2 ratio", "distribution handshake vm1"]
    assert [name for name in drawn if "vm2" not in name] == again
    assert len(drawn) > 2


@pytest.mark.parametrize("kind", COLOUR_BLINDNESS)
def test_the_modes_differ_for_colour_blind_readers(kind):
    looks = [style_of(mode) for mode in all_modes()]
    linear = np.array([to_rgb(look.colour) for look in looks]) ** 2.2
    seen = np.clip(linear @ np.array(COLOUR_BLINDNESS[kind]).T, 0, 1) ** (1 / 2.2)
    distances = np.linalg.norm(seen[:, None] - seen, axis=2)[np.triu_indices(len(looks), 1)]
    assert distances.min() > 0.2
    assert len({look.marker for look in looks}) == len(looks)
