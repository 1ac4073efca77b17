"""A lab's own roles and playbooks, by plain ansible-playbook, on real sshds."""

import json
import os

import pytest
import yaml

from smmlab.core.places import ASSETS, Lab
from smmlab.hosts.deployed import RECORD as DEPLOYMENT
from smmlab.hosts.deployed import Deployment
from smmlab.hosts.own_roles import RECORD
from smmlab.hosts.probe import regular_file_state
from tests.ansible.playbooks import changes, play
from tests.ansible.sudo_host import sudo_host
from tests.ansible.users_ansible import plain
from tests.docs.pages import write_examples
from tests.end_to_end.faults.machines import machines
from tests.labs import DrivenLab
from tests.report.made_up import words

SECRET = "hunter2-of-the-lab"
# `raw`, as a module would only make these slower. A host's /etc is its own.
NOTE = "echo {} >>/etc/applied"
AS_ROOT = {"become": "{{ lab_become }}"}
ROLE = {
    "defaults/main.yml": {"failing": "", "password": ""},
    "tasks/main.yml": [
        {"raw": NOTE.format("{{ role_name | own_filter }}"), "notify": "NAME", **AS_ROOT}
    ],
    "handlers/main.yml": [{"name": "NAME", "raw": "test '{{ failing }}' != NAME"}],
}
FILTER = "class FilterModule:\n    def filters(self): return {'own_filter': str}\n"
PLAYBOOK = [
    {"hosts": "lab", "gather_facts": False, "tasks": [{"raw": NOTE.format("playbook"), **AS_ROOT}]}
]


@pytest.fixture
def hosts(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("sshd and its namespaces need root")
    with machines(tmp_path, ["a", "b"]) as found:
        yield found


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path / "Ada's lab")
    for role in ("first", "second", "report"):  # smmlab has a role of the last name too
        for name, content in ROLE.items():
            path = lab.root / "roles" / role / name
            path.parent.mkdir(parents=True)
            path.write_text(yaml.dump(content).replace("NAME", role))
        (lab.root / "roles" / role / "filter_plugins").mkdir()
        (lab.root / "roles" / role / "filter_plugins/own.py").write_text(FILTER)
    (lab.root / "after-deploy.yml").write_text(yaml.dump(PLAYBOOK))
    return lab


def converge(lab, variables, *options, status=0):
    """The two stages, around a step that stands for deploying."""
    lines = [
        f"{host.line} ansible_ssh_args=-oControlPath=none {own}" for host, own in variables.items()
    ]
    lab.inventory.write_text("\n".join(["[x200]", *lines, "[lab:children]\nx200\n"]))
    before, after = (
        {"import_playbook": f"smmlab.lab.{stage}_deploy"} for stage in ("before", "after")
    )
    deploy = {**PLAYBOOK[0], "tasks": [{"raw": NOTE.format("servers")}]}
    (lab.root.parent / "stages.yml").write_text(yaml.dump([before, deploy, after]))
    return play(lab, lab.root.parent / "stages.yml", *options, status=status)


def applied(host):
    path = host.path("/etc/applied")
    return path.read_text().split() if path.exists() else []


def record(host):
    return json.loads(host.path(RECORD).read_text())


def finished(host):
    return {name: entry["finished"] for name, entry in record(host).items()}


def test_each_host_gets_its_roles_in_its_order_and_a_failed_handler_is_recorded(lab, hosts):
    a, b = hosts
    variables = {
        a: f"own_roles_before=first,report own_roles_after=second password={SECRET}",
        b: "own_roles_before=second,report own_roles_after=roles/first failing=first",
    }
    converge(lab, variables, status=2)
    assert applied(a) == ["first", "report", "servers", "second", "playbook"]
    assert applied(b) == ["second", "report", "servers", "first"]
    assert finished(a) == dict.fromkeys(
        ["first, before", "report, before", "second, after", "after-deploy.yml"], True
    )
    assert finished(b) == {
        "second, before": True,
        "report, before": True,
        "first, after": False,
        "after-deploy.yml": False,
    }
    assert SECRET not in a.path(RECORD).read_text()

    earlier = record(a)
    (lab.root / "roles/second/README.md").write_text("edited")
    converge(lab, {a: "own_roles_before=first own_roles_after=second password=new"}, "-tdeploy")
    assert applied(a)[5:] == ["first", "second", "playbook"]
    then, now = earlier["first, before"], record(a)["first, before"]
    assert then["files"] == now["files"]
    assert then["variables"]["password"] != now["variables"]["password"]
    assert earlier["second, after"]["files"] != record(a)["second, after"]["files"]
    assert earlier["report, before"] == record(a)["report, before"]


def test_check_changes_nothing_and_only_names_the_roles_of_a_host_that_is_off(lab, hosts):
    a, b = hosts
    b.press("off")
    said = converge(lab, dict.fromkeys(hosts, "own_roles_after=first"), "--check", "-v", "-tdeploy")
    assert "TASK [first : raw]" in said
    assert "would apply, once it is up: first, after; after-deploy.yml" in said
    assert changes(said) == 1
    assert applied(a) == []
    assert not a.path(RECORD).exists()


@pytest.mark.parametrize("folder", ["/usr/share", "/usr/share/doc/dpkg"])
def test_a_role_keeps_its_name_and_plugins_from_any_working_folder(lab, hosts, folder):
    converge(lab, {hosts[0]: "own_roles_before=first"}, "--syntax-check")
    arguments = ["-i", lab.inventory, lab.root.parent / "stages.yml"]
    plain(folder, "ansible-playbook", *arguments, ANSIBLE_CONFIG=ASSETS / "ansible.cfg")
    assert applied(hosts[0]) == ["first", "servers", "playbook"]


def test_a_role_that_does_not_exist_is_named_before_any_is_applied(lab, hosts):
    said = converge(lab, {hosts[0]: "own_roles_before=first,secnod"}, status=2)
    assert "cannot load the lab's own role secnod" in said
    assert applied(hosts[0]) == []


def test_a_deployed_file_that_a_playbook_alters_is_refused_before_any_measurement(lab, hosts):
    """The host has no systemd, so the playbook first stands in for deploying nginx."""
    files = {"/etc/applied": regular_file_state(b"deployed\n", 0o644)}
    deployed = Deployment(build="b", files=files, workers=1, mode_names=["nginx"], unavailable={})
    steps = [f"echo '{deployed.model_dump_json()}' >{DEPLOYMENT}", NOTE.format("altered")]
    plays = [
        {"hosts": "localhost", "gather_facts": False, "tasks": [{"debug": {"msg": "from here"}}]},
        {**PLAYBOOK[0], "tasks": [{"raw": step} for step in steps]},
    ]
    (lab.root / "after-deploy.yml").write_text(yaml.dump(plays))
    login = f"{hosts[0].login} ansible_ssh_args=-oControlPath=none"
    lab.inventory.write_text(f"[linux]\na {login} server_modes=none\n")
    said = play(lab, "site.yml", status=2)
    assert "msg: from here" in said
    assert "changed since they were deployed: /etc/applied" in " ".join(said.split())
    assert not lab.results.exists()


def test_a_role_runs_as_root_with_sudo_and_without_it(lab, tmp_path):
    (lab.root / "after-deploy.yml").unlink()
    (lab.root / "roles/first/tasks/main.yml").write_text("- raw: echo $USER is $(id -u)")
    with sudo_host(tmp_path) as host:
        login = f"{host.login} ansible_ssh_args=-oControlPath=none own_roles_after=first"
        lab.inventory.write_text(
            f"[linux]\nroot {login} ansible_become_exe=/no/sudo\nbob {login} ansible_user=bob\n"
        )
        assert play(lab, "after_deploy.yml", "-v").count("root is 0") == 2


@pytest.mark.slow
def test_a_night_applies_them_and_its_run_shows_that(lab, hosts):
    host = hosts[0]
    write_examples(lab.root, "measuring_tools/", "experiments/")
    own = f"own_roles_before=first password={SECRET}"
    lab.inventory.write_text(f"[x200]\n{host.line} {own}\n")
    (lab.root / "nightly.yml").write_text("experiments: [uptime]\nscan: 'off'\naudit: false\n")
    DrivenLab(lab.root).run("nightly")
    assert applied(host) == ["first", "playbook"]
    (run,) = lab.results.glob("*/run.json")
    (setup,) = json.loads(run.read_text())["setups"].values()
    assert setup["provenance"]["own_roles"] == record(host)
    report = words(lab.results / "report/index.html")
    assert f"own_roles / first, before / files {record(host)['first, before']['files']}" in report
    assert SECRET not in report + run.read_text()
