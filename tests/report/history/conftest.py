from datetime import timedelta

import pytest

from smmlab.core.places import Lab
from smmlab.results import clock
from tests.report.history.made_up import FIRST


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "room")


@pytest.fixture
def today(monkeypatch):
    """Sets the clock to that many days after the first night."""
    return lambda number: monkeypatch.setattr(clock, "now", lambda: FIRST + timedelta(number))
