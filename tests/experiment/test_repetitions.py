import pytest
import yaml

from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS
from smmlab.results.store import read_runs
from tests.experiment.importer.labs import new_command_lab
from tests.results.fake_runs import new_run

PILOTED = """
tool: h2load
factors: {mode: [nginx, smm]}
fixed: {size: 1KiB}
baseline: nginx
precision: 5%
quick: {repetitions: 2, fixed: {size: 2KiB}}
"""


@pytest.fixture
def lab(tmp_path):
    lab = new_command_lab(tmp_path / "lab")
    lab.experiments.mkdir(exist_ok=True)
    (lab.experiments / "piloted.yml").write_text(PILOTED)
    return lab


@pytest.mark.parametrize("chosen", [["piloted"], ["piloted", "--quick"], ["--like"]])
def test_the_option_replaces_the_plans_repetitions_and_its_pilot(lab, chosen):
    if chosen == ["--like"]:
        chosen = ["--like", new_run(lab, quick=False, experiment="piloted").path.name]
    shown = lab.command("run", *chosen, "--repetitions", "7", "--dry-run").stdout
    assert "2 cells x 7 repetitions = 14 samples" in shown
    assert "That is the pilot" not in shown


def test_the_limit_on_samples_holds(lab):
    most = lab.command("run", "piloted", "--repetitions", "50000", "--dry-run")
    assert "100000 samples" in most.stdout
    with pytest.raises(UsageError, match="from 1 to 50,000 repetitions"):
        lab.command("run", "piloted", "--repetitions", "50001")


def test_a_resumed_run_keeps_its_repetitions(lab):
    done = lab.command("run", "--resume", new_run(lab).path.name, "--repetitions", "3", status=2)
    assert "--resume takes the whole plan" in done.output


def test_the_role_plans_what_its_variable_says(empty_lab):
    planning = yaml.safe_load((ASSETS / "roles/bench/tasks/main.yml").read_text())[:3]
    defaults = yaml.safe_load((ASSETS / "roles/bench/defaults/main.yml").read_text())
    play = {"hosts": "localhost", "gather_facts": False, "vars": defaults, "tasks": planning}
    (empty_lab.root / "plan.yml").write_text(yaml.safe_dump([play]))
    empty_lab.run("playbook", empty_lab.root / "plan.yml", "-e", "bench_repetitions=4")
    assert [run.plan.repetitions for _, run in read_runs(empty_lab)] == [4]
