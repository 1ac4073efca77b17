"""The build root: a Debian release in a sandbox, so that the controller's compiler is not used."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from smmlab.core.packages import package_list
from smmlab.core.process import run_program
from smmlab.firmware.apt import PINNED_RELEASE
from smmlab.firmware.bootstrap import bootstrap
from smmlab.firmware.cache import Entry, cached, content_key, entries_folder

_ENVIRONMENT = {
    "PATH": "/usr/lib/ccache:/usr/bin:/usr/sbin",
    "LC_ALL": "C",
    "TZ": "UTC",
    "HOME": "/tmp",
    "CCACHE_DIR": "/objects",
    "CCACHE_TEMPDIR": "/tmp",
    "CCACHE_MAXSIZE": "500M",
    # An object cache belongs to one root, so its compiler never changes.
    "CCACHE_COMPILERCHECK": "none",
}


def _packages(release: str) -> list[str]:
    firmware = ["firmware-build"] if release == PINNED_RELEASE else []
    return package_list("build", "server-build", *firmware)


def root_name(release: str = PINNED_RELEASE) -> str:
    return f"{release}-{content_key(_packages(release))}"


def build_root(release: str = PINNED_RELEASE, *, check: bool = True) -> Entry:
    def build(folder: Path, log: Path) -> None:
        tarball = folder / "root.tar"
        bootstrap(tarball, release, _packages(release), log)
        unpack = ["tar", "--extract", "--no-same-owner", "--no-same-permissions"]
        run_program([*unpack, "--exclude=./dev/*", "--file", tarball], cwd=folder, log=log)
        tarball.unlink()

    return cached("roots", root_name(release), build, check=check)


def run_in_root(
    argv: Sequence[str],
    *,
    sources: Mapping[str, Path],
    out: Path,
    log: Path,
    release: str = PINNED_RELEASE,
) -> None:
    """Run with no network. `sources` are read-only under /src, /build is scratch, /out is `out`.

    The paths are the same on every machine, which keeps the products reproducible, and lets
    ccache find the objects of earlier builds.
    """
    root = build_root(release).path
    # ccache has a checksum for each object, and compiles a damaged one again.
    objects = entries_folder("objects") / f"{root.name}-{content_key(toolchain(release))}"
    objects.mkdir(parents=True, exist_ok=True)
    sandbox = ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv", "--hostname", "smmlab"]
    for name in ("usr", "etc", "var", "bin", "sbin", "lib", "lib64"):
        sandbox += ["--ro-bind", str(root / name), f"/{name}"]
    sandbox += ["--bind", str(objects), "/objects"]
    sandbox += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for name, value in _ENVIRONMENT.items():
        sandbox += ["--setenv", name, value]
    for name, path in sources.items():
        sandbox += ["--ro-bind", str(path), f"/src/{name}"]
    with tempfile.TemporaryDirectory(dir=out, prefix=".scratch-") as scratch:
        sandbox += ["--bind", scratch, "/build", "--bind", str(out), "/out", "--chdir", "/build"]
        run_program([*sandbox, *argv], log=log, name=argv[0])


def make(folder: str, *arguments: str) -> list[str]:
    return ["make", f"-j{len(os.sched_getaffinity(0))}", "-C", folder, *arguments]


def toolchain(release: str = PINNED_RELEASE) -> dict[str, str]:
    """The versions of the packages in the root that decide what a build produces."""
    # This follows `run_in_root`, which checks the root.
    database = build_root(release, check=False).path / "var/lib/dpkg"
    query = ["dpkg-query", f"--admindir={database}", "--show"]
    versions = dict(line.split("\t") for line in run_program(query).splitlines())
    prefixes = ("gcc-1", "binutils-x86", "acpica-tools", "make", "libssl-dev")
    return {name: version for name, version in versions.items() if name.startswith(prefixes)}
