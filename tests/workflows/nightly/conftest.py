import pytest

from smmlab.workflows.nightly import notify
from tests.workflows.nightly.listeners import web_server


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with web_server() as server:
        yield server


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(notify, "_PAUSES", (0, 0, 0))
