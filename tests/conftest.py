import pytest
from hypothesis import settings

from smmlab.core.places import ASSETS
from smmlab.firmware.source_tree import copy_sources, use_source_tree
from tests.labs import new_lab
from tests.server.run_make import make_in

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The first worker takes all that share the VM. The rest go out a file at a time."""
    for item in items:
        group = "vm" if "vm_lab" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: "vm_lab" not in item.fixturenames)


@pytest.fixture(scope="session")
def build_folder(tmp_path_factory, worker_id):
    """Where the server is built, once for all workers."""
    own = tmp_path_factory.getbasetemp()
    return (own if worker_id == "master" else own.parent) / "server"


@pytest.fixture(scope="session")
def plain_build(build_folder):
    make_in(build_folder)
    return build_folder


@pytest.fixture(scope="session", autouse=True)
def data_home(tmp_path_factory):
    """Keeps the second copies of backups out of the real home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def vm_lab(tmp_path_factory):
    """The one VM that the tests share. Its path has what breaks careless quoting."""
    with new_lab(tmp_path_factory.mktemp("shared") / "Ada's lab, 100%") as lab:
        lab.run("up", "--no-run")
        yield lab


@pytest.fixture
def empty_lab(tmp_path):
    with new_lab(tmp_path / "lab") as lab:
        yield lab


@pytest.fixture
def source_copy(tmp_path):
    """A copy of the C sources, which this test's builds read."""
    copy_sources(ASSETS, tmp_path / "sources")
    with use_source_tree(tmp_path / "sources"):
        yield tmp_path / "sources"
