"""Saying that a command has left out the runs that are set aside."""

import click

from smmlab.core.places import Lab
from smmlab.results.annotations import set_aside_remark


def say_set_aside(lab: Lab) -> None:
    if remark := set_aside_remark(lab):
        click.echo(f"smmlab: {remark} `smmlab runs` shows which.", err=True)
