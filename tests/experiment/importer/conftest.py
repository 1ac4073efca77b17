import pytest

from tests.experiment.importer.labs import new_command_lab


@pytest.fixture
def new_lab(tmp_path):
    """`new_lab("a/smmlab")` is a lab called smmlab."""
    return lambda name: new_command_lab(tmp_path / name)


@pytest.fixture
def home(new_lab):
    return new_lab("home")
