"""Where lbmk runs: a Debian root of its own, with the network, and never as root."""

import os
from collections.abc import Sequence
from pathlib import Path

from smmlab.core.errors import LabError, UsageError
from smmlab.core.process import run_program
from smmlab.firmware.bootstrap import bootstrap
from smmlab.firmware.cache import cached, content_key
from smmlab.firmware.libreboot.release import Release

NOBODY = 65534
# lbmk compiles GCC, with Ada, before anything else.
_DEADLINE_S = 12 * 3600
_NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs/ca-certificates.crt")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")


def lbmk_root(release: Release) -> Path:
    def build(folder: Path, log: Path) -> None:
        archive = folder / "root.tar"
        bootstrap(archive, release.debian, release.packages, log)
        # Its permissions are kept, as the user inside may not be the one who owns the files.
        run_program(["tar", "-xpof", archive, "--exclude=./dev/*"], cwd=folder, log=log)
        archive.unlink()
        for name in _NETWORK_FILES:
            (folder / name.lstrip("/")).touch()

    return cached("roots", f"lbmk-{release.debian}-{content_key(release.packages)}", build).path


def run_unprivileged(argv: Sequence[str], *, root: Path, work: Path, log: Path) -> None:
    """`work` is /build and the home, and nothing else of the controller's can be written."""
    sandbox = _sandbox(root, work)
    if os.geteuid() == 0:
        # A user namespace would hide root from lbmk's check, and leave it root to the kernel.
        sandbox += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        sandbox += ["--inh-caps=-all", "--bounding-set=-all", "--no-new-privs", "--pdeathsig=KILL"]
        try:
            run_program(["chown", "-RP", f"{NOBODY}:{NOBODY}", work])
            run_program([*sandbox, "true"])
        except LabError as error:
            raise UsageError(
                "lbmk refuses to run as root, and root cannot become the user nobody here. "
                f"Run smmlab as an ordinary user. {error}"
            ) from None
    run_program([*sandbox, *argv], log=log, name="lbmk", timeout=_DEADLINE_S)


def _sandbox(root: Path, work: Path) -> list[str]:
    words = ["bwrap", "--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc"]
    for folder in ("usr", "etc", "bin", "sbin", "lib", "lib64"):
        words += ["--ro-bind", str(root / folder), f"/{folder}"]
    words += ["--perms", "1777", "--tmpfs", "/tmp", "--proc", "/proc", "--dev", "/dev"]
    for name in _NETWORK_FILES:
        words += ["--ro-bind-try", name, name]
    words += ["--bind", str(work), "/build", "--chdir", "/build"]
    # Emptied by name, so that a proxy's password appears in no command line and no log.
    for name in sorted(os.environ.keys() - {*_PROXIES, *map(str.upper, _PROXIES)}):
        words += ["--unsetenv", name]
    return [*words, "--setenv", "HOME", "/build", "--setenv", "PATH", "/usr/bin:/usr/sbin"]
