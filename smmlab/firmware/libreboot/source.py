"""Getting a private copy of lbmk, and refusing any but the pinned release."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import sha256_of
from smmlab.core.process import run_program
from smmlab.firmware.libreboot.release import Release

_COREBOOT_TREE = "src/coreboot/default"


@dataclass(frozen=True)
class Repository:
    where: str
    release: Release

    @property
    def identity(self) -> dict[str, str]:
        return {"commit": self.release.commit}

    def copy_to(self, folder: Path, log: Path) -> dict[str, str]:
        """Returns what the manifest should say of it."""
        # A local clone would share its files with the original, and we change their owner.
        clone = ["clone", "--no-local", "--no-checkout", "--template=", "--", self.where]
        try:
            _git(folder.parent, *clone, folder.name, log=log)
        except LabError as error:
            raise UsageError(
                f"lbmk cannot be cloned from {self.where}. Give a mirror, a checkout or a source "
                f"archive as firmware_lbmk or --lbmk. {error}"
            ) from None
        commit = self.pinned_commit(folder)
        _git(folder, "checkout", "--detach", commit, log=log)
        _check_coreboot(folder, self.where, self.release)
        return {"commit": commit}

    def pinned_commit(self, folder: Path) -> str:
        commit = _ask(folder, "rev-parse", "--verify", f"{self.release.commit}^{{commit}}")
        # A branch or a tag can have the same name.
        if not commit.startswith(self.release.commit):
            found = f"is at {_describe(folder)} and lacks commit {self.release.commit}"
            raise _refusal(self.where, found, self.release)
        return commit

    def check_checkout(self) -> None:
        """We build the pinned commit, which must not surprise someone who has other files out."""
        folder = Path(self.where)
        try:
            if _git(folder, "rev-parse", "--is-bare-repository") == "true":
                return
        except LabError as error:
            raise UsageError(f"git cannot read the checkout {folder}. {error}") from None
        commit = self.pinned_commit(folder)
        same_files = len(set(_ask(folder, "rev-parse", "HEAD:", f"{commit}:").split())) == 1
        if not same_files and _describe(folder) != self.release.version:
            found = f"is at {_describe(folder)} (`git checkout {self.release.commit}` mends that)"
            raise _refusal(self.where, found, self.release)
        if changed := _git(folder, "status", "--porcelain", "--untracked-files=no"):
            first = changed.splitlines()[0].split(maxsplit=1)[1]
            raise _refusal(self.where, f"has uncommitted changes, as to {first}", self.release)


@dataclass(frozen=True)
class Archive:
    where: str
    release: Release
    sha256: str

    @property
    def identity(self) -> dict[str, str]:
        return {"archive_sha256": self.sha256}

    def copy_to(self, folder: Path, log: Path) -> dict[str, str]:
        folder.mkdir()
        try:
            run_program(["tar", "-xof", self.where, "--strip-components=1"], cwd=folder)
        except LabError as error:
            raise UsageError(f"{self.where} cannot be unpacked. {error}") from None
        for part in ("mk", "CHANGELOG", _COREBOOT_TREE):
            if not (folder / part).exists():
                found = f"has no {part}, so it is not the archive whose name ends in _src.tar.xz"
                raise _refusal(self.where, found, self.release)
        version = _text(folder / ".version").strip()
        if version != self.release.version:
            found = f"is Libreboot {version[:40]}" if version else "does not state its version"
            raise _refusal(self.where, found, self.release)
        _check_coreboot(folder, self.where, self.release)
        return self.identity


def find_source(lbmk: str | None, release: Release) -> Repository | Archive:
    where = lbmk or release.repository
    is_url = bool(re.match(r"[^/]+:", where))
    if is_url and re.search(r"\.tar(\.\w+)?$", where):
        raise UsageError(f"{where} is an archive: download it, check its signature, give its path")
    path = Path(where).absolute()
    if not is_url and path.is_file():
        return Archive(str(path), release, sha256_of(path))
    if not is_url and not any((path / name).exists() for name in (".git", "HEAD")):
        what = "is neither a git checkout nor an archive" if path.exists() else "does not exist"
        raise UsageError(f"{path} {what}. lbmk is given as a git URL, a checkout or a tar file")
    if not shutil.which("git"):
        raise UsageError("getting lbmk needs git. As root, run: apt-get install git")
    if is_url:
        return Repository(where, release)
    checkout = Repository(str(path), release)
    checkout.check_checkout()
    return checkout


def _check_coreboot(folder: Path, where: str, release: Release) -> None:
    named = re.search(r'^rev="(\w+)"', _text(folder / "config/coreboot/default/target.cfg"), re.M)
    if not named or named[1] != release.coreboot_commit:
        found = f"builds coreboot {named[1]}" if named else "names no coreboot commit"
        raise _refusal(where, found, release)


def _refusal(where: str, found: str, release: Release) -> UsageError:
    return UsageError(f"{where} {found}. smmlab builds only Libreboot {release.version}")


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() and not path.is_symlink() else ""


def _describe(folder: Path) -> str:
    return _ask(folder, "describe", "--tags", "--always") or "no commit"


def _ask(folder: Path, *arguments: str) -> str:
    try:
        return _git(folder, *arguments)
    except LabError:
        return ""


def _git(folder: Path, *arguments: str, log: Path | None = None) -> str:
    # Without optional locks, `git status` does not rewrite the index of the user's checkout.
    git = ["git", "--no-optional-locks", "-c", "core.autocrlf=false"]
    git += ["-c", "core.hooksPath=/dev/null", *arguments]
    return run_program(git, cwd=folder, log=log, env={"GIT_TERMINAL_PROMPT": "0"}).strip()
