"""Compares a host's real files, users and units with those wanted, without running a module.

It returns the lists `absent`, `wrong_content`, `wrong_permissions`, `absent_users`,
`units_to_enable` and `units_to_disable`, and an `archive` of the files to unpack, if any.
"""

from typing import Annotated

from smmlab.ansible.action import LabAction, Result, scratch_folder
from smmlab.hosts.probe import WantedFile, find_drift, pack


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(
        self,
        files: Annotated[list[WantedFile], "Each with its path, state, mode, and content or src."],
        templated: Annotated[list[str], "The paths that go in the archive only while absent."],
        users: Annotated[list[str], "The users that must exist."],
        enabled_units: Annotated[list[str], "The units that must start at boot."],
        disabled_units: Annotated[list[str], "The units that must neither run nor start at boot."],
    ) -> Result:
        drift = find_drift(self.host.shell, files, users, enabled_units, disabled_units)
        replaced = [f for f in files if f.path in drift.wrong_content and f.path not in templated]
        packed = [*(file for file in files if file.path in drift.absent), *replaced]
        archive = scratch_folder() / f"smmlab-{self.host.name}.tar"
        if packed:
            pack(packed, archive)
        diffs = [self._diff(file) for file in replaced if file.content and self._task.diff]
        return {
            # Some modules that mend these cannot run under --check. A diff shows only if changed.
            "changed": bool(diffs or (self._task.check_mode and drift.sentences)),
            "diff": diffs,
            "msg": "\n".join(drift.sentences),
            "archive": str(archive) if packed else "",
            **drift.model_dump(exclude={"sentences"}),
        }

    def _diff(self, file: WantedFile) -> dict[str, str | None]:
        found = self.host.shell.run(["head", "--bytes=100K", "--", file.path]).stdout
        return {"before_header": file.path, "before": found, "after": file.content}
