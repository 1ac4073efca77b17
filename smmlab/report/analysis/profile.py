"""One counted sample's instructions, by program and function."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from smmlab.results.instruction_counts import FUNCTIONS, HANDLER, INSTRUCTIONS, INSTRUCTIONS_SMM
from smmlab.results.records import Sample

_STORED = TypeAdapter(dict[str, dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]]])


@dataclass(frozen=True)
class Profile:
    """The totals include the functions that were too cheap to store."""

    functions: Mapping[tuple[str, str], float]
    total: float
    total_in_smm: float

    @property
    def in_smm(self) -> "Profile | None":
        functions = {key: count for key, count in self.functions.items() if key[0] == HANDLER}
        return (
            Profile(functions, self.total_in_smm, self.total_in_smm) if self.total_in_smm else None
        )


def profile_of(sample: Sample) -> Profile | None:
    """Evidence has no fixed form, so that of an imported sample may be anything."""
    try:
        programs = _STORED.validate_python(sample.evidence[FUNCTIONS])
        total, total_in_smm = sample.metrics[INSTRUCTIONS], sample.metrics[INSTRUCTIONS_SMM]
    except (KeyError, ValidationError):
        return None
    functions = {
        (program, name): count
        for program, counts in programs.items()
        for name, count in counts.items()
    }
    return Profile(functions, total, total_in_smm) if total > 0 else None
