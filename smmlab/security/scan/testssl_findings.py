"""Reading the file of findings that testssl.sh writes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from smmlab.security.scan.target import ScanError

# The file is JSON only while no certificate or header holds a backslash, so it is read as text.
_ENTRY = re.compile(
    r'^ +"id" +: "([^\n]*)",\n.*?^ +"severity" +: "([^\n]*)",\n.*?^ +"finding" +: "(.*?)"?\n +}$',
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Finding:
    id: str
    severity: str
    text: str

    @property
    def is_inconclusive(self) -> bool:
        return self.severity in ("WARN", "DEBUG")


def broken_scan(cause: str) -> ScanError:
    return ScanError(f"the scan is broken: {cause}")


class Findings:
    def __init__(self, written: str) -> None:
        self._all = [Finding(*match.groups()) for match in _ENTRY.finditer(written)]
        for finding in self._all:
            gave_up = finding.id == "optimal_proto" and finding.is_inconclusive
            if gave_up or finding.id == "scanProblem":
                raise broken_scan(f"testssl.sh says: {finding.text}")
        ending = self.get("scanTime")
        if ending is None or not ending.text.isdecimal():
            raise broken_scan("testssl.sh stopped before its end")

    def get(self, name: str) -> Finding | None:
        """A server can write findings of its own into the file, but not remove the true ones."""
        found = {finding for finding in self._all if finding.id == name}
        if len(found) > 1:
            raise broken_scan(f"it has findings on {name} that disagree")
        return next(iter(found), None)

    def text(self, name: str) -> str | None:
        finding = self.get(name)
        return finding.text if finding else None

    def require(self, name: str) -> Finding:
        finding = self.get(name)
        if finding is None or finding.is_inconclusive:
            raise broken_scan(
                f"it has no result for {name}" + (f": {finding.text}" if finding else "")
            )
        return finding

    def matching(self, pattern: str) -> Iterator[tuple[re.Match[str], Finding]]:
        for finding in self._all:
            if match := re.fullmatch(pattern, finding.id):
                yield match, finding
