"""Things that are each one folder of the assets, with a YAML file: boards, flavours, modes."""

from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS

Definition = TypeVar("Definition", bound=BaseModel)


def definitions(model: type[Definition], pattern: str) -> dict[str, Definition]:
    """Reads each file that matches, and returns them by the name of their folder."""
    return {path.parent.name: read_definition(model, path) for path in sorted(ASSETS.glob(pattern))}


def read_definition(model: type[Definition], path: Path, **known: object) -> Definition:
    try:
        fields = yaml.safe_load(path.read_bytes()) or {}
        return model(name=path.parent.name, **known, **fields)
    except ValidationError as error:
        faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise UsageError(f"{path}: {'; '.join(faults)}") from None
    except (yaml.YAMLError, TypeError) as error:
        raise UsageError(f"{path} must be a YAML mapping without a name: {error}") from None
