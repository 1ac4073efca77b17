"""Bisection with real git and the real store, over made-up measurements."""

import random

import pytest

from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import Lab
from smmlab.experiment.earlier_run import one_plan
from smmlab.experiment.repetitions import with_repetitions
from smmlab.experiment.with_variants import with_modes
from smmlab.measure.new_run import start_run
from smmlab.provision.variants.install import VariantBuildError
from smmlab.report.analysis.select_studies import latest_studies
from smmlab.report.history.alarms import review
from smmlab.results.store import run_folder
from smmlab.workflows.bisect.commits import CommitRange
from smmlab.workflows.bisect.runs import BisectionRuns, level_of
from smmlab.workflows.bisect.search import Search
from tests.provision.variants.repository import Repository
from tests.results.fake_runs import fill


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("history") / "repository")
    commits = [repository.first]
    for number in range(1, 17):
        commits.append(repository.commit(f"Number {number}", {"enclave/a.c": str(number)}))
        repository.commit("Only words", {"docs/a.md": str(number)})
    return repository, commits


class Trial:
    """`costs` says how much slower `smm` is from each commit's number on."""

    def __init__(self, tmp_path, history, costs, experiment="instructions", noise=0.0002):
        self.lab, (self.repository, self.commits) = Lab(tmp_path), history
        self.costs, self.noise, self.broken, self.silent = costs, {None: noise}, set(), set()
        plan = with_modes(one_plan(self.lab, experiment, quick=True), ["inprocess", "smm"])
        self.plan = with_repetitions(plan, 6)
        self.measured, self.runs_left, self.kernel = [], 99, "6.1"
        self.chance = random.Random(1)

    def find(self):
        commits = CommitRange(self.repository.path, self.commits[0], "HEAD")
        runs = BisectionRuns(self.lab, "vm1", commits, self.plan, self.measure)
        self.finding = Search(commits, self.plan, runs, lambda _: None).find()
        return sorted(map(self.commits.index, self.finding.suspects))

    def measure(self, planned):
        numbers = {level_of(commit): at for at, commit in enumerate(self.commits)}
        if planned.resumed:
            (name,) = planned.resumed
        else:
            (new,) = planned.new
            for level in new.variants:
                if numbers[level] in self.broken:
                    raise VariantBuildError(level, "it has a fault")
            name = start_run(self.lab, hosts=["vm1"], **dict(new))
        folder, self.runs_left = run_folder(self.lab, name), self.runs_left - 1

        def value(cell, _):
            number = numbers.get(cell["variant"], 7)
            if self.runs_left < 0:
                raise KeyboardInterrupt
            if number in self.silent:
                return "invalid", "this variant does not boot"
            cost = self.chance.lognormvariate(0, self.noise.get(number, self.noise[None]))
            for since, factor in self.costs.items():
                cost *= factor if number >= since and cell["mode"] == "smm" else 1
            return 1000 * (cost if self.plan.counted else 1 / cost)

        fill(folder, value, provenance={"kernel": self.kernel})
        self.measured.append(numbers[folder.read_run().plan.variants[-1]])
        return name


@pytest.mark.parametrize("planted", [1, 6, 11, 16])
def test_it_finds_two_percent_past_a_commit_that_does_not_build(tmp_path, history, planted):
    trial = Trial(tmp_path, history, {planted: 1.02})
    trial.broken = {8}
    before = history[0].git("for-each-ref"), history[0].git("status", "--porcelain")
    assert trial.find() == [planted]
    assert trial.finding.cell["mode"] == "smm"
    assert list(trial.finding.skipped.values()) == ["it does not build"]
    assert len(trial.measured) <= 7
    assert (history[0].git("for-each-ref"), history[0].git("status", "--porcelain")) == before
    assert not latest_studies(trial.lab)
    assert not review(trial.lab).series


def test_a_rate_gets_worse_by_falling(tmp_path, history):
    assert Trial(tmp_path, history, {5: 1.3}, "handshake", noise=0.03).find() == [5]


@pytest.mark.parametrize("fault", ["broken", "silent"])
def test_a_skipped_neighbour_leaves_two_suspects(tmp_path, history, fault):
    trial = Trial(tmp_path, history, {9: 1.02})
    setattr(trial, fault, {8})
    assert trial.find() == [8, 9]


def test_a_noisy_step_is_repeated_and_then_not_guessed(tmp_path, history):
    trial = Trial(tmp_path, history, {8: 1.02})
    trial.noise[8] = 0.3
    assert trial.find() == [8, 9]
    assert trial.measured.count(8) == 3
    assert "too noisy" in trial.finding.skipped[history[1][8]]


@pytest.mark.parametrize(
    ("costs", "noise", "said", "runs"),
    [
        ({}, 0.0002, "is no worse than", 1),
        ({4: 1.001}, 0.00001, "is no worse than", 1),
        ({4: 0.9}, 0.0002, "is no worse than", 1),
        ({4: 1.02}, 0.2, "too noisy to tell", 3),
    ],
)
def test_ends_that_do_not_differ_start_no_search(tmp_path, history, costs, noise, said, runs):
    trial = Trial(tmp_path, history, costs, noise=noise)
    with pytest.raises(LabError, match=said):
        trial.find()
    assert trial.measured == [16] * runs


@pytest.mark.parametrize(("kernel", "ends"), [("6.1", 1), ("6.2", 2)])
def test_it_resumes_and_starts_again_only_if_the_host_has_changed(tmp_path, history, kernel, ends):
    trial = Trial(tmp_path, history, {11: 1.02})
    trial.runs_left = 2
    with pytest.raises(KeyboardInterrupt):
        trial.find()
    trial.runs_left, trial.kernel = 99, kernel
    assert trial.find() == [11]
    assert (trial.measured.count(16), trial.measured.count(8)) == (ends, ends)
    trial.runs_left = 0
    assert trial.find() == [11]


def test_a_range_with_nothing_to_search_is_refused(history):
    repository, commits = history
    with pytest.raises(UsageError, match="Give the older one first"):
        CommitRange(repository.path, commits[5], commits[2]).commits()
    with pytest.raises(UsageError, match="give the same build"):
        CommitRange(repository.path, commits[16], "HEAD").commits()


def test_a_branch_from_before_the_good_end_is_judged_by_its_merge(tmp_path):
    repository = Repository(tmp_path / "repository")
    good = repository.commit("A gain", {"enclave/gain.c": ""})
    on_main = [repository.commit(f"Main {n}", {"enclave/a.c": str(n)}) for n in range(2)]
    repository.git("checkout", "--quiet", "-b", "side", repository.first)
    for number in range(6):
        repository.commit(f"Side {number}", {"enclave/b.c": str(number)})
    repository.git("checkout", "--quiet", "-")
    repository.git("merge", "--quiet", "--no-edit", "side")
    merge = repository.git("rev-parse", "HEAD").strip()
    last = repository.commit("Last", {"enclave/a.c": "last"})
    commits = CommitRange(repository.path, good, last)
    assert commits.commits() == [last, merge, *reversed(on_main)]
    assert commits.search(lambda commit: "good" if commit in [*on_main, merge] else "bad") == [last]
    assert commits.search(lambda commit: "good" if commit in on_main else "bad") == [merge]
