import os
import shutil
from contextlib import ExitStack

import pytest

from tests.end_to_end.faults.machines import machines
from tests.end_to_end.faults.room import Room


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def deployment(tmp_path_factory):
    """What `up` leaves on a host, so that each test need not run it."""
    if os.geteuid() != 0:
        pytest.skip("sshd and its namespaces need root")
    folder = tmp_path_factory.mktemp("first")
    with machines(folder, ["first"]) as (machine,):
        Room(folder / "lab", machine.line).run("up", "--no-run")
    return machine.folder / "etc/smmlab"


@pytest.fixture
def hosts(deployment, tmp_path, stack):
    def start(*names):
        started = stack.enter_context(machines(tmp_path, names))
        for machine in started:
            shutil.copytree(deployment, machine.path("/etc/smmlab"))
        return started

    return start


@pytest.fixture
def rooms(tmp_path, stack):
    def make(*lines, name="lab", **options):
        room = Room(tmp_path / name, *lines, **options)
        stack.callback(room.close)
        return room

    return make


@pytest.fixture
def host(hosts):
    return hosts("a")[0]


@pytest.fixture
def room(rooms, host):
    return rooms(host.line)
