import subprocess
from urllib.parse import urlsplit

import pytest

pytestmark = [pytest.mark.vm, pytest.mark.timeout(3600)]


def test_a_crowd_can_wait_at_a_forwarded_port(vm_lab):
    for url in vm_lab.urls().values():
        listing = ["ss", "-Hltn", "sport", "=", str(urlsplit(url).port)]
        assert subprocess.check_output(listing, text=True).split()[2] == "1024"
