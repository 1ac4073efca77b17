"""A length of time on the command line."""

import click

from smmlab.experiment.form import read_seconds


class Duration(click.ParamType[float]):
    """As in an experiment's file, or a bare number of seconds."""

    name = "duration"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value)
        try:
            return read_seconds(f"{text}s" if text[-1:].isdigit() else text)
        except ValueError as error:
            self.fail(f"{text!r}: {error}", param, ctx)
