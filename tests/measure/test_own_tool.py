"""A user's own tool through the real runner, and with it the pilot, reboots and `--like`."""

import csv
import io

import pytest
import yaml

from smmlab.core.errors import LabError, UsageError
from smmlab.experiment.earlier_run import earlier_run
from smmlab.measure.cpu_usage import parse_usage
from smmlab.report.analysis.differences import changes_between
from smmlab.report.analysis.select_studies import studies_of
from smmlab.results.export.csv_table import export_csv

HOSTILE = "a b; $(touch x) `id` {{ 7*7 }} 'q' \"r\" *"
# 100 and 110 by turns. The warm-up takes the first.
ALTERNATING = 'echo >>"$file"; echo "got $((100 + $(wc -l <"$file") % 2 * 10))"'


def start(rig, command, unit="1", factors=None, public=(), **keys):
    metric = {"pattern": r"^got (\S+)", "unit": unit, "better": "higher"}
    factors = factors or {"file": str(rig.folder / "count")}
    content = {
        "tool": {"command": command, "metrics": {"score": metric}, "public": [*public]},
        "factors": factors,
        "baseline": next({name: [levels][0]} for name, levels in factors.items()),
        **({} if "precision" in keys else {"repetitions": 1}),
        **keys,
    }
    rig.start_experiment(yaml.safe_dump(content))


def test_a_level_reaches_the_command_as_text_and_the_export_too(rig):
    start(
        rig,
        'echo "got ${#words}"',
        factors={"words": HOSTILE},
        public=["words"],
        fixed={"size": "1KiB"},
    )
    assert rig.measure().valid == 1
    stream = io.StringIO()
    export_csv(rig.lab, stream)
    rows = {row["metric"]: row for row in csv.DictReader(io.StringIO(stream.getvalue()))}
    row = rows["score"]
    assert (row["words"], row["value"], row["size"]) == (HOSTILE, str(len(HOSTILE)), "1024")


@pytest.mark.parametrize(
    ("unit", "stored", "value"),
    [("ms", "s", 0.0025), ("MiB/s", "B/s", 2621440), ("Mbit/s", "B/s", 312500), ("J", "J", 2.5)],
)
def test_values_are_stored_in_base_units(rig, unit, stored, value):
    start(rig, "echo got 2.5 >&2", unit)
    rig.measure()
    assert rig.samples()[0].metrics["score"] == value
    assert rig.stored.read_run().plan.metrics["score"].unit == stored


@pytest.mark.parametrize(
    ("command", "status", "reason"),
    [
        ("echo no GPU; exit 77", "unavailable", "no GPU"),
        ("echo got 1; false | cat", "invalid", "failed with status 1"),
        ('echo "got $fil"', "invalid", "fil: unbound variable"),
        ("echo nothing", "invalid", "matches the output 0 times"),
        ("echo got 1; echo got 2", "invalid", "matches the output 2 times"),
        ("echo got 1,234", "invalid", "'1,234', which is no plain number"),
        ("echo got nan", "invalid", "no plain number"),
        ("yes got 1", "invalid", "over the limit of 1 MiB"),
        ("sleep 60", "invalid", "timed out"),
    ],
)
def test_a_command_that_gives_no_number_says_why(rig, command, status, reason):
    start(rig, command, settings={"timeout_seconds": 0.2 if "sleep" in command else 60})
    rig.measure()
    (sample,) = rig.samples()
    assert (sample.status, sample.metrics) == (status, {})
    assert reason in sample.reason


@pytest.mark.parametrize(
    ("keys", "repetitions", "needed"),
    [
        ({"precision": "20%"}, 6, 6),
        # (2.571 x 1.2533 x 5.477 / 105 / 0.05) squared is 11.3.
        ({"precision": "5%"}, 12, 12),
        ({"precision": "5%", "budget": "0.001s"}, 1, None),
    ],
)
def test_a_pilot_picks_the_repetitions(rig, keys, repetitions, needed):
    start(rig, ALTERNATING, **keys)
    assert rig.measure().valid == repetitions
    (study,) = studies_of(rig.lab, [rig.run_id])
    assert (study.repetitions, study.run.pilots["here"].needed) == (repetitions, needed)
    assert study.finished


def test_a_pilot_stays_within_its_budget(rig):
    start(rig, ALTERNATING, precision="0.001%", budget="2s")
    rig.measure()
    pilot = rig.stored.read_run().pilots["here"]
    assert len(rig.samples()) == pilot.repetitions < 2000


@pytest.mark.parametrize(
    ("levels", "falls_back"),
    [
        (["default", "pti=off", "no.boot"], [""]),
        (["pti=off", "no.boot"], []),
        (["no.boot", "pti=off"], []),
    ],
)
def test_each_sample_names_the_boot_that_it_ran_in(rig, levels, falls_back):
    usual = rig.controls.boot_with

    def boot_with(arguments):
        if arguments == "no.boot":
            rig.controls.boots += falls_back
            raise LabError("it did not come up")
        return usual(arguments)

    rig.controls.boot_with = boot_with
    factors = {"kernel_arguments": levels}
    start(rig, "echo got 1", factors=factors, baseline="pti=off", repetitions=3)
    outcome = rig.measure(provenance={"kernel_arguments": ""})
    assert (outcome.valid, outcome.invalid) == (3 * len(levels) - 3, 3)
    setups = rig.stored.read_run().setups
    for sample in rig.samples():
        level, booted = sample.factors["kernel_arguments"], setups[sample.setup].provenance
        if sample.status == "valid":
            assert (booted["kernel_arguments"] or "default") == level
        else:
            assert (level, sample.reason) == ("no.boot", "it did not come up")


def test_two_runs_differ_by_what_changed(rig):
    runs = []
    for kernel, line in (("6.1", "b"), ("6.2", "c")):
        start(rig, "echo got 1")
        rig.measure(
            provenance={"kernel": kernel, "cpu": "same", "quieting": {"text": f"a\n{line}"}}
        )
        runs.append(earlier_run(rig.lab, rig.run_id))
    assert changes_between(*runs) == ["here: kernel: 6.1 -> 6.2", "here: quieting / text: b -> c"]
    assert changes_between(runs[0], runs[0]) == []


def test_an_edited_plan_is_not_repeated(rig):
    rig.start_run(cipher="ECDHE-ECDSA-AES128-SHA")
    stored = rig.stored.path / "run.json"
    stored.write_text(stored.read_text().replace("AES128-SHA", "AES128-SHA; load_module x"))
    with pytest.raises(UsageError, match="cannot repeat"):
        earlier_run(rig.lab, rig.run_id)


def test_a_plan_that_lacks_a_factor_is_not_repeated(rig):
    rig.start_run()
    run = rig.stored.read_run()
    rig.stored.write_run(run.model_copy(update={"plan": run.plan.model_copy(update={"fixed": {}})}))
    with pytest.raises(UsageError, match="does not say what connections, group"):
        earlier_run(rig.lab, rig.run_id)


def test_cpu_use_is_each_cores_busy_share_without_stolen_time():
    def reading(first, second):
        tcp = "Tcp: InSegs OutSegs\nTcp: 1 2\n"
        return parse_usage(f"cpu 9 9 9 9 9 9 9 9\ncpu0 {first}\ncpu1 {second}\n{tcp}")

    before = reading("1 0 1 1 0 0 0 0", "0 0 0 0 0 0 0 0")
    after = reading("41 0 31 21 5 0 5 50", "10 0 0 90 0 0 0 0")
    expected = {"cpu_use_core_0": 0.75, "cpu_use_core_1": 0.1, "cpu_use": 0.425}
    assert after.cpu_use_since(before) == expected
