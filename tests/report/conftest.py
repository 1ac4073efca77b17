import pytest

from smmlab.core.places import Lab
from smmlab.report.figures import files
from smmlab.report.write_report import build_report
from tests.report.made_up import mixed_lab


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """For what a report says. Its charts are left blank, as drawing takes most of the time."""
    blank = dict.fromkeys(("svg", "pdf", "png"), b'<svg viewBox="0 0 1 1"/>')
    monkeypatch.setattr(files, "_draw", lambda *_: blank)
    return Lab(tmp_path)


@pytest.fixture
def drawn_lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    made = mixed_lab(tmp_path_factory.mktemp("mixed"))
    build_report(made.lab)
    return made
