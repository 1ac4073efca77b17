"""The runner with real h2load and the real smmlab-httpd, in the modes that need no firmware."""

import dataclasses
import io
import json

import pytest

from smmlab.experiment.earlier_run import earlier_run
from smmlab.results.export.csv_table import export_csv


def test_each_transition_is_timed_in_a_batch_and_call_by_call(rig, plain_build):
    rig.bin_dir, rig.ports = plain_build, dict.fromkeys(["openssl", "inprocess", "process"], 1)
    rig.start_experiment("""
        tool: transitions
        factors:
          operation: [getpid, open-close, empty-smi, sign-openssl, sign-inprocess, sign-process]
        baseline: getpid
        repetitions: 1
        settings: {sample_seconds: 0.02}
    """)
    outcome = rig.measure(unavailable={"smm": "stock firmware"})
    assert (outcome.valid, outcome.not_available, outcome.problems) == (5, 1, [])
    for sample in rig.samples():
        if sample.status == "valid":
            names = ("min", "q1", "median", "q3", "max")
            quartiles = [sample.metrics[f"ticks_{name}"] for name in names]
            assert quartiles == sorted(quartiles)
            assert quartiles[-1] > 0 < sample.metrics["time_per_call"]
        if sample.factors["operation"] in ("sign-inprocess", "sign-process"):
            assert sample.evidence["signatures"] == 2 * sample.evidence["calls"] + 1


@pytest.fixture
def serve(rig, plain_build):
    def start(mode, name=None, flags=()):
        name = name or mode
        folder = rig.runtime_dir(name)
        port = rig.ports[name] = rig.free_port()
        status = folder / "status.sock"
        argv = [plain_build / "smmlab-httpd", "--mode", mode, "--listen", f"127.0.0.1:{port}"]
        return rig.start([*argv, "--root", rig.web_root, "--status", status, *flags], status)

    rig.bin_dir = plain_build
    return start


class EditedCounters:
    """A shell whose real counters pass through `edit`, for faults that a sound server never has."""

    def __init__(self, shell, edit):
        self.shell = shell
        self.edit = edit

    def run(self, argv, **options):
        done = self.shell.run(argv, **options)
        if not argv[0].endswith("smmlab-peek"):
            return done
        counters = json.loads(done.stdout)
        return dataclasses.replace(done, output=json.dumps(counters | self.edit(counters)).encode())


def test_each_request_costs_one_signature(rig, serve):
    modes = ["openssl", "inprocess", "process"]
    for mode in modes:
        serve(mode)
    rig.start_run(modes, size=["1KiB", "1MiB"], tls=[1.2, 1.3])
    outcome = rig.measure()
    assert (outcome.valid, outcome.problems) == (12, [])
    for sample in rig.samples():
        evidence = sample.evidence
        assert evidence["counted"]["signatures"] == evidence["requests"] >= 6
        assert (evidence["signer_hash"] is None) == (sample.factors["mode"] == "openssl")
        assert evidence["signer_hash"] is None or evidence["signer_word_bits"] == 64


def test_a_limit_on_batches_reaches_the_enclaves_modes_and_leaves_the_baselines_alone(rig, serve):
    rig.start_nginx()
    serve("openssl")
    serve("inprocess", flags=["--batch", "2"])
    rig.start_run(["nginx", "openssl", "inprocess"], batch=[2, 3], concurrency=4)
    (problem,) = rig.measure().problems
    assert "the server's limit on a batch is 2, not 3" in problem  # the rig restarts nothing
    assert {tuning.batch for tuning in rig.controls.tunings} == {None, 2, 3}
    valid = [sample for sample in rig.samples() if sample.status == "valid"]
    assert len(valid) == 5
    for sample in valid:
        assert "smi_time_longest" not in sample.metrics
        if sample.factors["mode"] == "inprocess":
            calls = sample.evidence["counted"]["signer_requests"]
            assert 1 <= sample.metrics["batch_mean"] == sample.evidence["requests"] / calls <= 2
        else:
            assert "batch_mean" not in sample.metrics


def test_a_plan_from_before_batches_still_runs_and_exports(rig, serve):
    serve("inprocess")
    rig.start_run(["inprocess"])
    stored = rig.stored.path / "run.json"
    run = json.loads(stored.read_text())
    del run["plan"]["metrics"]["batch_mean"], run["plan"]["metrics"]["smi_time_longest"]
    stored.write_text(json.dumps(run))
    assert "batch" not in earlier_run(rig.lab, rig.run_id).plan.fixed
    assert rig.measure().valid == 1
    export_csv(rig.lab, table := io.StringIO())
    assert "requests_per_second" in table.getvalue()
    assert "batch_mean" not in table.getvalue()


def test_the_longest_smi_is_the_samples_own(rig, serve):
    def as_smm_with_a_long_past(counters):
        calls = {"900000000": 1, "448": counters["signer_requests"]}
        return {"mode": "smm", "call_microseconds": calls}

    serve("inprocess", name="smm")
    rig.start_run(["smm"])
    assert rig.measure(shell=EditedCounters(rig.shell, as_smm_with_a_long_past)).problems == []
    assert rig.samples()[0].metrics["smi_time_longest"] == 448e-6


def test_another_mode_is_never_measured_as_smm(rig, serve):
    serve("inprocess", name="smm")
    rig.start_run(["smm"])
    assert "runs in mode inprocess" in rig.measure().problems[0]


def test_smm_is_refused_while_the_firmware_has_another_enclave(rig, serve):
    serve("inprocess", name="smm")
    rig.start_run(["smm"])
    stale = EditedCounters(rig.shell, lambda _: {"mode": "smm", "signer_hash": "0ld"})
    (problem,) = rig.measure(shell=stale).problems
    assert "the firmware's enclave (0ld) differs" in problem
    assert problem.endswith("Run `smmlab up`")
    assert rig.samples()[0].metrics == {}


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda counters: {"signatures": 0}, "counted 0 signatures"),
        (lambda counters: {"batch_sizes": {}}, "counted 0 signatures in batches"),
        (lambda counters: {"signer_requests": 0}, "batches, not 0"),
        (lambda counters: {"call_microseconds": {}}, "counted 0 timed calls"),
        (lambda counters: {"batch_limit": 0}, "where 0 is the most"),
        (lambda counters: {"pid": counters["requests"]}, "restarted during the sample"),
        (lambda counters: {"requests": "many"}, "cannot read the server's counters"),
    ],
)
def test_counters_that_disagree_give_an_invalid_sample(rig, serve, edit, reason):
    serve("inprocess")
    rig.start_run(["inprocess"])
    assert reason in rig.measure(shell=EditedCounters(rig.shell, edit)).problems[0]


def test_a_dead_server_fails_only_its_own_cells(rig, serve):
    serve("openssl")
    dead = serve("inprocess")
    dead.terminate()
    dead.wait()
    rig.start_run(["openssl", "inprocess"])
    rig.measure()
    statuses = {sample.factors["mode"]: sample.status for sample in rig.samples()}
    assert statuses == {"openssl": "valid", "inprocess": "invalid"}
