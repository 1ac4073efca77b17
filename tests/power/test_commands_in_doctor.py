import pytest

from smmlab.ansible.read_inventory import InventoryHost
from smmlab.core.places import Lab
from smmlab.workflows.doctor.inventory import findings


def faults(folder, **commands):
    variables = {"firmware_source": "stock", "power_driver": "command"}
    variables |= {"power_on_command": "true", "power_off_command": "true", **commands}
    host = InventoryHost(name="old", groups={"x200"}, variables=variables)
    return [each.detail for each in findings(Lab(folder), [host]) if each.state == "fault"]


@pytest.mark.parametrize("name", ["power_status_command", "power_on_command"])
@pytest.mark.parametrize("operator", ["|", "&&", ">"])
def test_a_bare_operator_is_named_with_the_command_that_works(tmp_path, name, operator):
    (fault,) = faults(tmp_path, **{name: f"plug {operator} tail"})
    assert f"bare {operator} in {name}" in fault
    assert f"sh -c 'plug {operator} tail'" in fault


@pytest.mark.parametrize(
    "command",
    ["sh -c 'a | b'", 'sh -c "a | b"', "cut -d '|' f", r"cut -d \| f", "ssh pi a | b", ["a", "|"]],
)
def test_an_operator_that_is_an_argument_passes(tmp_path, command):
    assert faults(tmp_path, power_status_command=command) == []
