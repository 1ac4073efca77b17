import pytest

from tests.experiment.exchange.rooms import new_room


@pytest.fixture
def room(tmp_path):
    """`room("a/smmlab")` is a lab called smmlab."""
    return lambda name: new_room(tmp_path / name)


@pytest.fixture
def home(room):
    return room("home")
