"""Nothing but the target is ever contacted."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from smmlab.core.places import ASSETS
from smmlab.core.process import search_path
from smmlab.firmware import testssl
from smmlab.security.scan.client_fetch import run_briefly
from smmlab.security.scan.front_page import Page
from smmlab.security.scan.sandbox import work_folder
from tests.security.scan.servers import answering


@pytest.mark.slow
def test_a_whole_scan_outside_a_lab_reaches_only_its_target(tmp_path, site, authority):
    testssl.fetch_testssl()
    argv = ["env", f"PATH={search_path()}", "unshare", "--map-root-user", "--net", sys.executable]
    argv += ["-m", "tests.security.scan.watched_network", tmp_path, site.certificate, site.key]
    answer = json.loads(subprocess.check_output([*argv, authority.certificate], cwd=ASSETS))
    (scan,) = answer["scans"]
    assert answer["seen"] == [scan["target"]]
    assert (scan["grade"], scan["grade_trust_ignored"], scan["reasons"]) == ("A+", "A+", [])
    real = {c["name"]: c["result"] for c in scan["clients"] if c["kind"] == "real"}
    assert real == dict.fromkeys(["Chromium", "curl", "Firefox", "wget"], "passed")
    assert "169 of the 173 simulated clients" in scan["not_checked"]
    assert [path.name for path in tmp_path.iterdir()] == ["nginx"]


def test_the_sandbox_has_the_target_and_no_other_port_or_private_file(tmp_path):
    with answering(b"hello") as target, socket.create_server(("127.0.0.1", 0)) as other:
        script = f"""
            exec 3<>/dev/tcp/127.0.0.1/{target.port}; echo >&3; cat <&3; echo
            true 2>/dev/null >/dev/tcp/127.0.0.1/{other.getsockname()[1]} || echo refused
            ls -d "$@" 2>/dev/null
        """
        argv = ["bash", "-c", script, "bash", str(tmp_path), str(Path.home()), "/run"]
        with work_folder([]) as work:
            _, said = run_briefly(argv, Page(target, "/", None), work)
    assert said.split() == ["hello", "refused"]
