"""Figures from papers. They have their own form, so that none can pass for a sample."""

from functools import cache

import yaml

from smmlab.core.places import ASSETS
from smmlab.results.records import Record


class Column(Record):
    name: str
    unit: str


class PublishedTable(Record):
    title: str
    machine: str = ""
    columns: list[Column]
    rows: dict[str, list[float | None]]  # None where the paper has no figure
    notes: tuple[str, ...] = ()


class Publication(Record):
    source: str
    tables: dict[str, PublishedTable]


@cache
def publication(name: str) -> Publication:
    path = ASSETS / "results" / "published" / f"{name}.yml"
    return Publication.model_validate(yaml.safe_load(path.read_bytes()))
