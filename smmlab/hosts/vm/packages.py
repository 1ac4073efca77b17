"""Installing packages in a VM, which has no network: the controller fetches them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from smmlab.core.packages import install_commands
from smmlab.firmware.apt import PINNED_RELEASE, PrivateApt, source_lines
from smmlab.hosts.host import Host
from smmlab.hosts.shell import run_to_the_end
from smmlab.hosts.software import missing_packages

_INBOX = "/var/cache/smmlab-packages"


def install_in_vm(host: Host, wanted: Sequence[str]) -> None:
    missing = missing_packages(host.shell, wanted)
    if not missing:
        return
    host.say(f"installing: {' '.join(missing)}")
    log = host.lab.logs / f"packages-{host.name}.log"
    with tempfile.TemporaryDirectory(prefix="smmlab-") as scratch:
        folder = Path(scratch)
        # With the guest's own list, apt fetches just what that lacks.
        (folder / "status").write_bytes(host.shell.run(["cat", "/var/lib/dpkg/status"]).output)
        apt = PrivateApt(folder, source_lines(PINNED_RELEASE), log)
        options = ["--download-only", "--yes", "--no-install-recommends", "--no-remove"]
        apt.run("install", *options, "-oDebug::NoLocking=1", *missing, cwd=folder)
        paths = []
        for index, package in enumerate(folder.glob("cache/archives/*.deb")):
            paths.append(f"{_INBOX}/{index}.deb")
            store = ["install", "-D", "-m", "0644", "/dev/stdin", paths[-1]]
            host.shell.run(store, stdin=package.read_bytes(), timeout=1800).check()
    done = run_to_the_end(host.shell, install_commands(paths)[-1], 1800)
    host.shell.run(["rm", "-rf", _INBOX])
    done.check()
