"""A Debian system as a tarball, made by mmdebstrap with or without root."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.files import HostFile, tar_archive
from smmlab.core.process import run_program
from smmlab.firmware.apt import source_lines
from smmlab.firmware.cache import source_files

_LEFT_OUT = ("/usr/share/doc/*", "/usr/share/man/*", "/usr/share/locale/*", "/usr/share/info/*")


def bootstrap(
    tarball: Path,
    release: str,
    packages: Sequence[str],
    log: Path,
    *,
    overlays: Sequence[Path] = (),
    commands: Sequence[Sequence[str]] = (),
) -> None:
    """`overlays` are copied in before any package, and `commands` run inside after the last."""
    argv = ["mmdebstrap", "--variant=apt", "--architectures=amd64", "--format=tar"]
    # For root too: mounts in a private namespace cannot outlive an interrupted build.
    argv += ["--mode=unshare", f"--include={','.join(packages)}"]
    argv += ['--aptopt=Acquire::Retries "3"', '--aptopt=Acquire::Languages "none"']
    argv += [f"--aptopt={line}" for line in _network_settings()]
    argv += [f"--dpkgopt=path-exclude={pattern}" for pattern in _LEFT_OUT]
    overlay = tarball.with_name("overlay.tar")
    if overlays:
        overlay.write_bytes(tar_archive(file for each in overlays for file in overlay_files(each)))
        argv.append(f"--setup-hook=tar-in {overlay.name} /")
    argv += [f'--customize-hook=chroot "$1" {shlex.join(command)}' for command in commands]
    # The controller's name, resolver and proxy have no place in the result.
    argv.append(
        '--customize-hook=chroot "$1" rm -f /etc/hostname /etc/resolv.conf '
        "/etc/apt/apt.conf.d/99mmdebstrap"
    )
    try:
        # The namespace's root is not the user, so it could not enter a private TMPDIR.
        run_program(
            [*argv, release, tarball.name, *source_lines(release)],
            cwd=tarball.parent,
            env={"TMPDIR": "/var/tmp"},
            log=log,
        )
    except LabError as error:
        if os.geteuid() != 0 and re.search(r"^[EW]: .*(sub[ug]id|unshare)", log.read_text(), re.M):
            raise LabError(
                f"{error}\nmmdebstrap needs user namespaces, and a range for this user in "
                "/etc/subuid and /etc/subgid: "
                'sudo usermod --add-subuids 200000-265535 --add-subgids 200000-265535 "$USER"'
            ) from None
        raise
    overlay.unlink(missing_ok=True)


def _network_settings() -> list[str]:
    """How the controller's apt reaches its mirror: mmdebstrap reads none of its configuration."""
    prefixes = ("Acquire::http::Proxy", "Acquire::https::", "Acquire::Check-")
    lines = run_program(["apt-config", "dump", "--no-empty"]).splitlines()
    return [line for line in lines if line.lower().startswith(tuple(map(str.lower, prefixes)))]


def overlay_files(folder: Path) -> list[HostFile]:
    """Each file of the folder, at the same path under a host's root."""
    return [
        HostFile(f"/{path.relative_to(folder)}", path.read_bytes()) for path in source_files(folder)
    ]
