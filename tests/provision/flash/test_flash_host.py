"""What a flash host must have before a chip is touched."""

import pytest

from smmlab.core.errors import LabError
from smmlab.core.places import CONTROLLER, Lab
from smmlab.hosts.kinds import Laptop
from smmlab.hosts.shell import Session
from smmlab.provision.flash.flash_host import open_flash_host


@pytest.mark.parametrize(
    ("tool", "refusal"),
    [
        ("flashrom", r"localhost has no /dev/nonesuch\. .*dtparam=spi=on"),
        ("nonesuch", "flash_tool is nonesuch, which is not installed on localhost$"),
    ],
)
def test_what_it_lacks_is_named(tmp_path, tool, refusal):
    host = Laptop(Lab(tmp_path), "x200a", "", None, print, None)
    with Session(CONTROLLER) as shell, pytest.raises(LabError, match=refusal):
        open_flash_host(shell, host, tool, "linux_spi:dev=/dev/nonesuch,spispeed=2048")
