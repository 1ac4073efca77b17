"""The keys of an experiment file."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from smmlab.core.units import read_seconds


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


def _fraction(value: object) -> float:
    found = re.fullmatch(r"(?:\N{PLUS-MINUS SIGN} ?)?(\d{1,2}(?:\.\d+)?) ?%|(0\.\d+)", str(value))
    if found is None:
        raise ValueError("write it as a percentage, such as 5%")
    return float(found[1]) / 100 if found[1] else float(found[2])


Seconds = Annotated[float, BeforeValidator(read_seconds)]
Typed = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]


class Design(BaseModel):
    """What the quick form may replace."""

    factors: dict[str, Typed] = Field({}, description="each factor's levels")
    fixed: dict[str, str] = Field({}, description="factors that are held at one level")
    exclude: Annotated[list[dict[str, Typed]], BeforeValidator(_listed)] = Field(
        [], description="cells to leave out: those that match all of an entry's factors"
    )
    repetitions: int | None = Field(None, ge=1, description="samples of each cell; 9 by default")
    precision: Annotated[float, BeforeValidator(_fraction), Field(gt=0)] | None = Field(
        None, description="let a pilot choose the repetitions for intervals this narrow: 5%"
    )
    budget: Annotated[Seconds, Field(gt=0)] | None = Field(
        None, description="the time that a host may spend on that precision: 20min; 1h by default"
    )
    settings: dict[str, object] = Field({}, description="the tool's settings")


class Part(Design):
    description: str = Field("", description="one line for the report")
    tool: object = Field(description="the name of a tool, or the definition of your own")
    factors: dict[str, Typed] = Field(min_length=1, description="each factor's levels")
    baseline: object = Field(description="the level that others are divided by, or `FACTOR: LEVEL`")
    metric: str | None = Field(None, description="the main metric, if not the tool's own choice")
    quick: dict[str, object] = Field({}, description="what differs in a run with --quick")


class Parts(BaseModel):
    parts: dict[str, dict[str, object]] = Field(
        min_length=1, max_length=20, description="several experiments by name, each a run"
    )
