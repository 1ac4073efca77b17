"""git's own choice of the commits to try, which writes nothing to the repository."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from smmlab.core.errors import UsageError
from smmlab.core.process import run_program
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
        found = self._between([self.good], self.bad, "--topo-order")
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
        bad, good = self.commits()[0], [self.good]
        judged = {bad}
        while True:
            best_first = self._between(good, bad, "--bisect-all")
            commit = next((each for each in best_first if each not in judged), None)
            if commit is None:
                return self._between(good, bad, "--topo-order") or [bad]
            mark = judge(commit)
            judged.add(commit)
            if mark == "bad":
                bad = commit
            elif mark == "good":
                good.append(commit)

    def _between(self, good: list[str], bad: str, order: str) -> list[str]:
        """A branch that left before the good end lacks its gains, so only the merge is tried."""
        limits = ["--ancestry-path", bad, "--not", *good, "--", *SOURCE_FOLDERS]
        return [line.split()[0] for line in self._git("rev-list", order, *limits).splitlines()]

    def _git(self, *arguments: str) -> str:
        return run_program(["git", "-C", self.repository, *arguments])
