import os
import signal
from contextlib import suppress

import pytest

from smmlab.core.extensions import use_lab
from smmlab.core.places import Lab
from smmlab.web.jobs import list_jobs
from tests.web.client import Client


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path / "Ada's lab")
    lab.root.mkdir()
    lab.inventory.write_text("[vm]\nvm1\n")
    with use_lab(lab):
        yield lab
    for job in list_jobs(lab):
        if job.is_alive:
            with suppress(ProcessLookupError):
                os.killpg(job.record.process.pid, signal.SIGKILL)


@pytest.fixture
def client(lab):
    return Client(lab)
