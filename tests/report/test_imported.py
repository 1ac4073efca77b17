"""What the report and `compare` make of other people's values."""

import pytest
from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.report.analysis.comparison import compare
from smmlab.report.analysis.select_studies import latest_studies
from smmlab.report.write_report import build_report
from tests.report.made_up import drifting, words
from tests.results.fake_runs import fill, new_run
from tests.results.test_h2load_summary import OLD

ROW = {
    "run": "r",
    "time": "2026-01-01T00:00:00Z",
    "host": "a",
    "platform": "p",
    "experiment": "handshake",
    "repetition": 1,
    "metric": "requests_per_second",
    "value": 1,
    "unit": "1/s",
    "valid": "true",
    "mode": "nginx",
    "size": 1024,
}


def run(lab, *arguments):
    lab.inventory.touch()
    command = ["-C", str(lab.root), *map(str, arguments)]
    return CliRunner().invoke(smmlab, command, catch_exceptions=False)


def take_in(lab, rows):
    lines = [list(ROW | rows[0]), *((ROW | row).values() for row in rows)]
    (lab.root / "in.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    run(lab, "import", lab.root / "in.csv")


def both_modes(nginx, smm, **more):
    values = {"nginx": nginx, "smm": smm}.items()
    return [
        {"repetition": n, "mode": m, "value": v, **more} for n in range(1, 7) for m, v in values
    ]


def test_a_colleagues_bundle_stands_after_the_labs_own_finding(lab, tmp_path):
    fill(new_run(lab), drifting)
    theirs = Lab(tmp_path / "theirs")
    folder = new_run(theirs, ["x", "y"], experiment="bulk")
    for host in "xy":
        fill(folder, drifting, host)
    fill(new_run(lab, experiment="bulk"), drifting)
    (tmp_path / "b.zip").write_bytes(run(theirs, "export", "--bundle").stdout_bytes)
    run(lab, "import", tmp_path / "b.zip")
    text = words(build_report(lab))
    own = text.index("On vm1 (emulated), serving with the key in SMM takes 2.00 times the time")
    others = text.index("On theirs/x (emulated) and theirs/y (emulated), serving")
    assert own < others < text.index("has too few repetitions to compare with nginx")
    assert "Measure more repetitions where these came from" in text


def test_emulated_and_real_rows_are_not_pooled(lab):
    rows = both_modes(100, 50, emulated="true")
    real = [row | {"repetition": row["repetition"] + 6, "value": 900} for row in rows]
    take_in(lab, rows + [row | {"emulated": "false"} for row in real])
    (study,) = latest_studies(lab)
    value = study.value({"mode": "smm", "size": 1024})
    assert (study.emulated, value.low, value.count) == (False, 900, 6)


def test_one_later_row_does_not_displace_a_run(lab):
    take_in(lab, [*both_modes(100, 50), {"run": "later", "time": "2026-01-02T00:00:00Z"}])
    text = words(build_report(lab))
    assert "50% slower than nginx" in text
    assert "is quick, short or unfinished" in text
    assert "Its values were imported, and this lab has checked none of them." in text
    assert "System Management Mode)" not in text


@pytest.mark.parametrize("nginx", [-10, 0])
def test_values_without_a_sound_ratio_get_none(lab, nginx):
    take_in(lab, both_modes(nginx, -20))
    text = words(build_report(lab))
    assert "On a, serving with the key in SMM has no ratio to nginx." in text
    assert "-20.0 to -20.0" in text


def test_hosts_that_were_not_measured_alike_say_so(lab):
    rows = both_modes(9, 3, tls="1.2", cores=1) + both_modes(
        9, 3, tls="1.2", cores=2, host="b", run="s"
    )
    take_in(lab, rows)
    assert "not measured alike: a with cores 1; b with cores 2." in words(build_report(lab))


def test_saved_output_is_neither_paired_nor_matched_to_cells_it_does_not_name(lab):
    def saved(host, rates, *options):
        whole = OLD.replace("200 succeeded, 4 failed", "204 succeeded, 0 failed")
        whole = whole.replace("200 2xx, 0 3xx, 4 4xx", "204 2xx, 0 3xx, 0 4xx")
        (lab.root / "h.txt").write_text("".join(whole.replace("199.20", f"{r}.00") for r in rates))
        run(
            lab, "import", lab.root / "h.txt", "--host", host, "--experiment", "handshake", *options
        )

    saved("a", range(100, 700, 100), "--factor", "mode=nginx")
    saved("a", range(50, 350, 50), "--factor", "mode=smm")
    saved("b", [5])
    assert "SMM is too noisy to compare with nginx." in words(build_report(lab))
    with pytest.raises(UsageError, match="handshake on b does not say its mode"):
        compare(lab, "a", "b")


def test_units_that_differ_are_named(lab):
    own = {"experiment": "mine", "metric": "wait"}
    take_in(lab, [own | {"unit": "J"}, own | {"unit": "Wh", "host": "b", "run": "s"}])
    with pytest.raises(UsageError, match="wait is in J for A and Wh for B"):
        compare(lab, "a", "b")


def test_a_value_too_large_to_work_with_is_refused(lab):
    with pytest.raises(UsageError, match="over the limit of 1e"):
        take_in(lab, [{"value": "1e308"}])
