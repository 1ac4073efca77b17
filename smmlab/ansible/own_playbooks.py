"""Finding a lab's own playbooks. Each task that uses a filter imports this, so it stays small."""

from pathlib import Path
from typing import Literal

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab

Stage = Literal["before", "after"]


def own_playbook(lab: Lab, stage: Stage) -> Path | None:
    paths = [lab.root / f"{stage}-deploy{suffix}" for suffix in (".yml", ".yaml")]
    found = [path for path in paths if path.exists()]
    if len(found) > 1:
        raise UsageError(f"{lab.root} has both {paths[0].name} and {paths[1].name}. Remove one")
    return found[0] if found else None
