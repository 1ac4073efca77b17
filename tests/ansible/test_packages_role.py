"""The role `packages`, on a real sshd with the real apt and dpkg."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from smmlab.core.packages import CONTROLLER_JOBS, NO_UPGRADES_VARIABLE, package_list
from tests.ansible.debian_host import DebianHost, debian_host, play, role
from tests.ansible.sudo_host import ADA, sudo_host
from tests.end_to_end.faults.room import until

MASK = "/etc/systemd/system/nginx.service"


@pytest.fixture
def host(tmp_path):
    with debian_host(tmp_path, "box") as host:
        yield host


@pytest.fixture
def install(host, tmp_path):
    def run(names, *options, **more):
        tasks = [role("packages", packages_names=names)]
        return play(tmp_path, f"box {host.login}", tasks, *options, **more)

    return run


def test_only_what_is_missing_is_installed_and_a_new_nginx_is_masked(host, install):
    host.has("old")
    host.offers("old", 2)
    host.offers("extra")
    host.offers("python3-apt")
    host.offers("nginx", fields="Recommends: extra\n")

    said = install(["old", "nginx"], "--check", "--diff")
    assert "@@ +nginx " in said
    assert "changed=1" in said
    assert host.versions() == {"old": "1"}
    assert not host.path(MASK).is_symlink()

    install(["old", "nginx"])
    assert host.versions() == {"old": "1", "nginx": "1", "python3-apt": "1"}
    assert str(host.path(MASK).readlink()) == "/dev/null"


def test_no_module_runs_where_the_users_own_nginx_is_all_that_is_asked_for(host, install):
    host.has("nginx-of-mine", fields="Provides: nginx\n")
    assert "changed=0" in install(["nginx"], "-eansible_python_interpreter=/bin/false")
    assert not host.path(MASK).is_symlink()


@pytest.mark.slow
def test_nothing_is_removed_to_make_room(host, install):
    host.has("old", "python3-apt")
    host.offers("new", fields="Conflicts: old\n")
    assert "remove is disabled" in install(["new"], status=2)
    assert "old" in host.versions()


@pytest.mark.slow
def test_apts_complaint_is_in_the_error_output_which_the_command_line_shows(host, install):
    host.run("echo nonsense >/etc/apt/sources.list")
    assert "stderr: |- E: Malformed line 1" in install(["new"], status=2)


def test_a_night_refuses_what_would_upgrade_a_package(host, install):
    host.has("old")
    host.offers("old", 2)
    host.offers("new")
    host.offers("python3-apt", fields="Depends: old (>= 2)\n")
    said = install(["new"], status=2, environment={NO_UPGRADES_VARIABLE: "1"})
    assert "would upgrade old, which a night never does" in said
    assert host.versions() == {"old": "1"}


@pytest.mark.slow
@pytest.mark.parametrize("lock", ["/var/lib/dpkg/lock-frontend", "/var/lib/apt/lists/lock"])
def test_another_apt_is_waited_for(host, install, lock):
    host.has("python3-apt")
    host.offers("new")
    hold = (
        f"import fcntl, time; lock = open('{lock}', 'w'); fcntl.lockf(lock, fcntl.LOCK_EX); "
        "open('/run/held', 'w'); time.sleep(25)"
    )
    with subprocess.Popen([host.machine.folder / "ssh", "box", f'/usr/bin/python3 -c "{hold}"']):
        until(host.path("/run/held").exists)
        install(["new"])
    assert "new" in host.versions()


@pytest.mark.slow
def test_the_controller_asks_sudo_only_for_what_it_lacks(tmp_path):
    with sudo_host(tmp_path) as machine:
        controller = DebianHost(machine)
        playbook = Path(sys.executable).with_name("ansible-playbook")
        if controller.run(f"runuser -u ada -- test -x {playbook} || echo hidden"):
            pytest.skip("an ordinary user cannot read this checkout")
        controller.has(*(name for name in package_list(*CONTROLLER_JOBS) if name != "swtpm"))
        controller.offers("swtpm")
        controller.offers("python3-apt")
        plays = [{"hosts": "vm", "gather_facts": False, "tasks": [role("controller", "packages")]}]
        controller.path("/home/ada/play.yml").write_text(yaml.dump(plays))
        controller.path("/home/ada/hosts.ini").write_text("[vm]\nvm1\nvm2\n")
        controller.path("/home/ada/password").write_text(ADA)

        def as_ada(options):
            command = f"LC_ALL=C.UTF-8 {playbook} -i hosts.ini play.yml {options} <password"
            return controller.run(f"runuser --login ada -c '{command}' 2>&1; echo status=$?")

        assert "status=0" in as_ada("--check")
        refused = as_ada("")
        assert "status=2" in refused
        assert "password" in refused
        assert "swtpm" not in controller.versions()
        installed = as_ada("-K")
        assert "status=0" in installed, installed
        assert "swtpm" in controller.versions()
        assert "status=0" in as_ada("")
