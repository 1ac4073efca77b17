"""git's bisection, in a private copy of the repository."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from smmlab.core.errors import LabError, UsageError
from smmlab.core.process import run_git, run_program
from smmlab.firmware.source_tree import SOURCE_FOLDERS

Mark = Literal["good", "bad", "skip"]


@dataclass(frozen=True)
class CommitRange:
    """Only the commits that change the C sources count, as no other changes a build."""

    repository: Path
    good: str
    bad: str

    def commits(self) -> list[str]:
        """Newest first, without the good one."""
        if self._git("rev-list", "-1", f"{self.bad}..{self.good}"):
            raise UsageError(
                f"{self.good[:10]} is not an ancestor of {self.bad[:10]}. Give the older one first"
            )
        found = self._git("rev-list", f"{self.good}..{self.bad}", "--", *SOURCE_FOLDERS).split()
        if not found:
            raise UsageError(
                f"no commit between those two changes {', '.join(SOURCE_FOLDERS)}, so they "
                "give the same build"
            )
        return found

    def title(self, commit: str) -> str:
        return f"{commit[:10]} {self._git('show', '--no-patch', '--format=%s', commit).strip()}"

    def search(self, judge: Callable[[str], Mark]) -> list[str]:
        """The commits that may be the first bad one: one, unless some were skipped."""
        with tempfile.TemporaryDirectory(prefix="smmlab-bisect-") as scratch:
            copy = Path(scratch)
            run_program(["git", "clone", "--bare", "--shared", "--", self.repository, copy])

            def git(*arguments: str) -> list[str]:
                return run_git(arguments, cwd=copy).split()

            bad, good = self.commits()[0], [self.good]
            judged = {bad}
            git("bisect", "start", "--no-checkout", bad, *good, "--", *SOURCE_FOLDERS)
            while True:
                suspects = git("rev-list", bad, "--not", *good, "--", *SOURCE_FOLDERS)
                left = [commit for commit in suspects if commit not in judged]
                if not left:
                    return suspects
                (chosen,) = git("rev-parse", "BISECT_HEAD")
                commit = chosen if chosen in left else left[0]
                mark = judge(commit)
                judged.add(commit)
                if mark == "bad":
                    bad = commit
                elif mark == "good":
                    good.append(commit)
                with suppress(LabError):  # it fails once only skipped commits are left
                    git("bisect", mark, commit)

    def _git(self, *arguments: str) -> str:
        return run_program(["git", "-C", self.repository, *arguments])
