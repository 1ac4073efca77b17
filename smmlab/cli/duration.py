"""A length of time on the command line."""

import click

from smmlab.core.units import read_microseconds, read_seconds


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


class Latency(click.ParamType[float, str | float]):
    """In seconds."""

    name = "time"

    def convert(
        self, value: str | float, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            seconds = read_microseconds(value) / 1e6 if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)
        return seconds or self.fail("it must be a microsecond or more", param, ctx)
