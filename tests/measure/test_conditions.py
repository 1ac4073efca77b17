"""Heat and batteries, through the runner with real h2load and nginx."""

import pytest

from smmlab.measure.conditions import RetryLimits
from smmlab.measure.sensors import Sensors
from smmlab.report.analysis.gaps import gaps
from smmlab.report.analysis.select_studies import studies_of
from smmlab.report.write_report import build_report
from smmlab.results.records import Conditions
from tests.measure.sysfs import BIOS_LIMIT, COOLER, CORE, COUNTER, MAINS, THINKPAD, write_tree

BRIEF = RetryLimits(poll_seconds=0.01, wait_seconds=0.05)
AMPLE = RetryLimits(poll_seconds=0.01, wait_seconds=60)


class Laptop:
    """A shell whose sysfs changes just before chosen readings: two go with each attempt."""

    def __init__(self, rig, changes=None, name="sys", files=THINKPAD):
        self.rig, self.root, self.changes = rig, rig.folder / name, changes or {}
        self.readings = -1  # the first finds the sensors
        write_tree(self.root, files)

    def run(self, argv, **options):
        if str(self.rig.sysfs) in argv:
            self.readings += 1
            write_tree(self.root, self.changes.get(self.readings, {}))
            argv = [str(self.root) if word == str(self.rig.sysfs) else word for word in argv]
        return self.rig.shell.run(argv, **options)


def measure(rig, laptop, limits=BRIEF, repetitions=1, extra="", **changes):
    rig.start_nginx(extra=extra)
    rig.start_run(repetitions=repetitions)
    return rig.measure(limits, shell=laptop, **changes)


def attempts(rig):
    return [(sample.repetition, sample.attempt, sample.status) for sample in rig.samples()]


def test_a_cool_laptop_gives_valid_samples_with_their_conditions(rig):
    assert measure(rig, Laptop(rig)).valid == 1
    assert rig.samples()[0].conditions == Conditions(
        temperature_celsius=53.5,
        frequency_hz=2_400_000_000,
        throttle_events=0,
        throttled=False,
        on_mains=True,
    )
    assert "2400 MHz" in build_report(rig.lab).read_text()


def test_a_host_that_reports_nothing_is_asked_once(rig):
    cooler = "class/thermal/cooling_device0"
    guest = Laptop(rig, files={f"{cooler}/type": "Processor", f"{cooler}/max_state": 0, COOLER: 0})
    assert measure(rig, guest, repetitions=3).valid == 3
    assert guest.readings == 0
    assert "conditions" not in (rig.stored.path / "samples.jsonl").read_text()
    assert "No temperature" in build_report(rig.lab).read_text()


def test_what_is_not_reported_is_absent(rig):
    measure(rig, Laptop(rig, files={"class/thermal/thermal_zone0/temp": 44000}))
    stored = (rig.stored.path / "samples.jsonl").read_text()
    assert '"conditions":{"temperature_celsius":44.0}' in stored


def test_a_throttled_sample_is_retried_once_cool_and_counted_once(rig):
    laptop = Laptop(rig, {2: {COUNTER: 9, CORE: 96000}, 12: {CORE: 70000}})
    outcome = measure(rig, laptop, AMPLE, repetitions=2)

    assert (outcome.valid, outcome.invalid, outcome.problems) == (2, 0, [])
    assert attempts(rig) == [(1, 1, "invalid"), (1, 2, "valid"), (2, 1, "valid")]
    hot, retry, _ = rig.samples()
    assert (hot.conditions.throttle_events, retry.conditions.temperature_celsius) == (2, 70)
    (study,) = studies_of(rig.lab, [])
    assert (study.valid_count, study.readings.retried, gaps(study)) == (2, {hot.reason: 1}, [])
    assert study.value(hot.factors).count == 2
    report = build_report(rig.lab).read_text()
    assert "CPU was throttled: it overheated" in report
    assert "1 of 3" in report
    assert "incomplete" not in report


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({MAINS: 0}, "here ran on its battery"),
        ({CORE: 105000}, "critical temperature"),
        ({COOLER: 1}, "the kernel is cooling it"),
        ({BIOS_LIMIT: 1600000}, "the firmware caps its frequency"),
    ],
)
def test_a_lasting_fault_fails_every_sample_and_is_waited_for_once(rig, state, reason):
    outcome = measure(rig, Laptop(rig, {1: state}), repetitions=3)
    assert attempts(rig) == [(number, 1, "invalid") for number in (1, 2, 3)]
    assert reason in outcome.problems[0]
    assert sum("Waiting" in line for line in rig.progress) == 1


def test_a_charger_that_is_plugged_in_again_saves_the_sample(rig):
    assert measure(rig, Laptop(rig, {2: {MAINS: 0}, 6: {MAINS: 1}}), AMPLE).problems == []
    assert attempts(rig) == [(1, 1, "invalid"), (1, 2, "valid")]


@pytest.mark.parametrize(
    ("limits", "made"), [(AMPLE, 3), (RetryLimits(poll_seconds=0.01, total_seconds=0.01), 2)]
)
def test_retries_are_bounded(rig, limits, made):
    class HeatsUnderLoad:
        events = 7

        def run(self, argv, **options):
            self.events += 1
            write_tree(rig.sysfs, {COUNTER: self.events})
            return rig.shell.run(argv, **options)

    assert measure(rig, Laptop(rig), limits, load_shell=HeatsUnderLoad()).invalid == 1
    assert attempts(rig) == [(1, number, "invalid") for number in range(1, made + 1)]
    assert [gap.samples for gap in gaps(studies_of(rig.lab, [])[0])] == [1]


def test_a_retry_does_not_hide_the_servers_own_fault(rig):
    outcome = measure(rig, Laptop(rig, {2: {COUNTER: 8}}), extra="return 404;")
    assert attempts(rig) == [(1, 1, "invalid")]
    assert "requests succeeded; here's CPU was throttled" in outcome.problems[0]


@pytest.mark.parametrize("is_laptop", [True, False])
def test_the_load_host_is_judged_only_if_it_is_a_laptop_of_the_lab(rig, is_laptop):
    load = Laptop(rig, name="load", files=THINKPAD | {MAINS: 0})
    where = {"load_shell": load, "load_host": "t60a", "load_is_another_laptop": is_laptop}
    measure(rig, Laptop(rig), **where)
    (sample,) = rig.samples()
    assert sample.conditions.on_mains
    assert sample.reason == ("t60a ran on its battery" if is_laptop else None)
    assert ("t60a (load)" in build_report(rig.lab).read_text()) == is_laptop


def test_other_sensors_stand_in_and_nonsense_is_ignored(rig):
    supplies = {
        "BAT0": {"type": "Battery", "status": "Full"},
        "hid-00:1f:20-battery": {"type": "Battery", "status": "Discharging", "scope": "Device"},
    }
    for name, files in supplies.items():
        write_tree(rig.sysfs / "class/power_supply" / name, files)
    write_tree(rig.sysfs, {name: value for name, value in THINKPAD.items() if "hwmon1" in name})
    sensors = Sensors(rig.shell, str(rig.sysfs))
    assert (sensors.read().celsius, sensors.read().on_mains) == (48, True)
    changes = {"hwmon/hwmon1/temp1_input": -128000, "power_supply/BAT0/status": "Discharging"}
    write_tree(rig.sysfs / "class", changes)
    assert (sensors.read().celsius, sensors.read().on_mains) == (None, False)
