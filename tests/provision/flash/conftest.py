import pytest

from smmlab.core.places import Lab
from tests.provision.flash.in_process import Bench


@pytest.fixture(autouse=True)
def own_data_home(tmp_path, monkeypatch):
    """`restore --list` shows the second copies of every lab."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def bench(tmp_path, monkeypatch):
    return Bench(Lab(tmp_path / "lab"), monkeypatch)
