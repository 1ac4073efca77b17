"""Checking the definition of a user's own tool."""

import re
from collections.abc import Mapping

from smmlab.core.errors import unknown
from smmlab.core.yaml_document import Document, Place
from smmlab.measure.own_tool import NAME, OwnMetric, OwnTool
from smmlab.results.export.csv_table import NOT_FACTORS


def read_own_tool(
    document: Document, place: Place, content: object, factors: Mapping[str, Place]
) -> OwnTool:
    if isinstance(content, dict) and isinstance(metrics := content.get("metrics"), dict):
        for name, metric in metrics.items():
            document.validated(OwnMetric, metric, (*place, "metrics", name))
    definition = document.validated(OwnTool, content, place)
    for name in definition.public:
        if name not in factors:
            raise document.error((*place, "public"), unknown("factor", name, factors))
    for name, stated_at in factors.items():
        if not re.match(NAME, name):
            cause = "a factor's name is a variable's: small letters, digits and underscores"
            raise document.error(stated_at, cause)
        if name in NOT_FACTORS:
            raise document.error(
                stated_at, f"{name} is a column of the export; choose another name"
            )
        template = re.search(rf"(?<![$%])\{{+ *{name} *\}}+", definition.command)
        if template and not re.search(rf"\$\{{?{name}\b", definition.command):
            cause = f'the command is no template: write "${name}" for {template[0]}'
            raise document.error((*place, "command"), cause)
    return definition
