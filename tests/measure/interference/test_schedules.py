import pytest

from smmlab.measure.tools.interference.metrics import common_metrics, gap_metrics
from smmlab.measure.tools.interference.sources import SOURCE, source_of
from smmlab.measure.tools.interference.window import OVERLONG, UNEXPECTED_SMIS, Window
from smmlab.results.published import publication

MS = 10**6


@pytest.mark.parametrize(
    ("typed", "level"),
    [
        ("HyperCheck", "hypercheck"),
        ("8x5 ms  every 1000ms", "8 x 5ms every 1s"),
        ("1 \N{MULTIPLICATION SIGN} 110\N{MICRO SIGN}s every 0.002 s", "0.11ms every 2ms"),
        ("timer 1500us", "timer 1.5ms"),
        ("Sign 200 / s", "sign 200/s in 1"),
    ],
)
def test_a_source_has_one_spelling(typed, level):
    assert SOURCE.read(typed) == SOURCE.read(level) == level


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("hyperchek", "did you mean hypercheck"),
        ("5 every 1s", "write it as"),
        ("2s every 10s", "at most 1s"),
        ("95ms every 100ms", "over 90%"),
        ("0 x 1ms every 1s", "1 to 100"),
        ("0ms every 0s", "the limits are"),
        ("timer 2ms", "1.5ms, 16ms, 32ms, 64ms"),
        ("sign 0/s", "1/s or more"),
        ("sign 100/s in 33", "1 to 32"),
        ("sign 999999/s", "the limits are"),
    ],
)
def test_a_source_past_its_bounds_is_refused(typed, said):
    with pytest.raises(ValueError, match=said):
        SOURCE.read(typed)


def test_the_named_schedules_are_the_papers():
    for name, (length, rate) in publication("delgado-2013").tables["schedules"].rows.items():
        source = source_of(name)
        assert source.stay_us == pytest.approx(length * 1e6)
        assert source.burst * 1e6 / source.period_us == (rate or 1)


def window(count=4, length=100 * MS, **changes):
    smis = [(500 * MS + 1000 * MS * n, length) for n in range(count)]
    fixed = dict.fromkeys(["done", "billed_ns", "source_billed_ns", "signatures"], 0)
    fixed |= {"ticks_per_us": 1, "overran": False, "signer_hash": "", "signer_word_bits": 64}
    usual = {"wall_ns": 4000 * MS, "handled": count, "smis": smis, "gaps": []}
    return Window(**(fixed | usual | changes))


@pytest.mark.parametrize(
    ("seen", "source", "said"),
    [
        (window(), "long", None),
        (window(0), "none", None),
        (window(0, handled=250), "timer 16ms", None),
        (window(2), "long", "the schedule has 4"),
        (window(0, wall_ns=1000 * MS), "long", "the schedule has 1"),
        (window(handled=3), "long", "only 3 were counted"),
        (window(handled=None, cpu_counted=0), "long", "only 0 were counted"),
        (window(length=90 * MS), "long", "took 90 ms"),
        (window(length=140 * MS), "long", "took 140 ms"),
        (window(signatures=7), "sign 2/s in 2", "7 signatures, not 8"),
        (window(0, handled=60), "timer 16ms", "not about 250"),
    ],
)
def test_a_window_must_show_its_schedule(seen, source, said):
    faults = list(seen.faults(source_of(source)))
    assert [said in fault for fault in faults] == ([True] if said else [])


def test_a_control_shows_smis_that_nobody_raised_and_claims_no_time_for_them():
    seen = window(0, handled=8)
    assert list(seen.cautions(source_of("none"))) == [UNEXPECTED_SMIS]
    assert common_metrics(seen) == {"billed_share": 0, "smis_per_second": 2}
    assert "smis_per_second" not in common_metrics(window(0, handled=None))


@pytest.mark.parametrize(("length", "cautions"), [(125 * MS, []), (126 * MS, [OVERLONG])])
def test_smis_within_the_slack_but_well_over_their_time_are_a_caution(length, cautions):
    seen = window(length=length)
    assert not list(seen.faults(source_of("long")))
    assert list(seen.cautions(source_of("long"))) == cautions


def test_signing_that_falls_short_of_its_rate_is_the_hosts_limit():
    seen = window()
    assert seen.fell_behind(source_of("sign 200/s in 1"))
    assert not seen.fell_behind(source_of("sign 1/s in 1"))
    assert not seen.fell_behind(source_of("short"))


def test_all_cores_are_said_to_stop_only_if_the_thread_ran_between_the_smis():
    smis = window().smis
    busy = sorted([*smis, *((start + 200 * MS, 250 * MS) for start, _ in smis)])
    found = [window(gaps=gaps).cores_stopped() for gaps in (smis[1:], smis, busy)]
    assert found == ["one core", "all cores", "unknown"]


def test_gaps_are_set_against_the_smis_that_they_meet():
    gaps = [(10 * MS, 300 * MS), (499 * MS, 103 * MS), (1550 * MS, 10 * MS), (3000 * MS, 100)]
    seen = window(2, gaps=gaps)
    assert [seen.stopped_share(smi) for smi in seen.smis] == [1, 0.1]
    assert gap_metrics(seen) == {"gap_longest": 0.3, "gap_share": 413 / 4000}
    assert common_metrics(seen)["smm_share"] == 0.05


@pytest.mark.parametrize(
    ("count", "given"),
    [
        (9, {}),
        (25, {"smi_time_p90": 0.023}),
        (99, {"smi_time_p90": 0.09}),
        (100, {"smi_time_p90": 0.09, "smi_time_p99": 0.099, "stall_p99": 0.099}),
    ],
)
def test_a_percentile_needs_an_smi_above_it(count, given):
    smis = [(200 * MS * n, n * MS) for n in range(1, count + 1)]
    seen = window().model_copy(update={"smis": smis, "gaps": smis})
    found = common_metrics(seen) | gap_metrics(seen)
    assert {name: value for name, value in found.items() if "_p9" in name} == given
