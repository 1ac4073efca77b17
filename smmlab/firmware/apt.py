"""Debian's archive, reached through the mirrors in the controller's own apt configuration."""

import os
import tempfile
from pathlib import Path

from smmlab.core.errors import LabError, UsageError
from smmlab.core.process import run_program

PINNED_RELEASE = "bookworm"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_APT_HELPER = "/usr/lib/apt/apt-helper"
_RELEASES = {"bookworm", "trixie", "forky", "stable", "oldstable", "testing", "unstable", "sid"}


def choose_mirror(index_targets: str, suffix: str = "") -> str | None:
    """Pick from lines of `URI RELEASE COMPONENT`, whose release is Debian's plus `suffix`."""
    rows = [line.split() for line in index_targets.splitlines()]
    wanted = {release + suffix for release in _RELEASES}
    mirrors = [row[0] for row in rows if len(row) == 3 and row[1] in wanted and row[2] == "main"]
    # Vendors also call their suites "stable" or "bookworm"; Debian's mirrors end like this.
    usual = [uri for uri in mirrors if uri.rstrip("/").endswith((f"/debian{suffix}", ".list"))]
    return next(iter(usual + mirrors), None)


def debian_mirror() -> str:
    mirror = os.environ.get("SMMLAB_MIRROR") or choose_mirror(_index_targets())
    if not mirror:
        raise UsageError(
            "apt's configuration names no Debian mirror. Add one, or set SMMLAB_MIRROR to its URL"
        )
    return mirror


def source_lines(
    release: str, kind: str = "deb", components: str = "main", *, security: bool = True
) -> list[str]:
    """apt source lines for a release, with its security updates where the mirror has those."""
    suites = [(debian_mirror(), release)]
    if security and (updates := _security_mirror(f"{release}-security")):
        suites.append((updates, f"{release}-security"))
    return [f"{kind} [signed-by={KEYRING}] {uri} {suite} {components}" for uri, suite in suites]


def _index_targets() -> str:
    listing = ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)"]
    # Once apt has fetched its lists, it knows which repositories are really Debian's.
    return run_program([*listing, "Origin: Debian"]) or run_program([*listing, "--no-release-info"])


def _security_mirror(suite: str) -> str | None:
    """With SMMLAB_MIRROR no other server is asked, as it may be the only one in reach."""
    chosen = os.environ.get("SMMLAB_MIRROR", "").rstrip("/")
    if not chosen:
        return choose_mirror(_index_targets(), "-security")
    return next((uri for uri in (f"{chosen}-security", chosen) if _has_suite(uri, suite)), None)


def _has_suite(mirror: str, suite: str) -> bool:
    """apt's helper goes through apt's proxy, and knows every kind of address that apt does."""
    with tempfile.TemporaryDirectory(prefix="smmlab-mirror-") as scratch:
        fetch = ["download-file", f"{mirror}/dists/{suite}/Release", f"{scratch}/Release"]
        try:
            run_program([_APT_HELPER, "-oAcquire::Retries=3", *fetch])
        except LabError:
            return False
    return True


class PrivateApt:
    """apt with its own sources and state, so that the user's stay as they are."""

    def __init__(self, folder: Path, lines: list[str], log: Path) -> None:
        for part in ("lists/partial", "cache", "parts"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        (folder / "sources.list").write_text("\n".join(lines) + "\n")
        (folder / "status").touch()
        settings = {
            "Dir::Etc::SourceList": folder / "sources.list",
            "Dir::Etc::SourceParts": folder / "parts",
            "Dir::State::Lists": folder / "lists",
            "Dir::State::Status": folder / "status",
            "Dir::Cache": folder / "cache",
            "Acquire::Retries": 3,
            "Acquire::Languages": "none",
        }
        # The system's hooks would refresh the system's own caches.
        hooks = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
        (folder / "apt.conf").write_text("".join(f"#clear APT::Update::{h};\n" for h in hooks))
        self._command = ["apt-get", "-q", "-c", str(folder / "apt.conf")]
        self._command += [f"-o{name}={value}" for name, value in settings.items()]
        self._log = log
        self.run("update", "--error-on=any", cwd=folder)

    def run(self, *arguments: str, cwd: Path) -> None:
        run_program([*self._command, *arguments], log=self._log, cwd=cwd)
