"""Handing the terminal over to a program that reaches one host."""

import os
import signal
from collections.abc import Sequence
from typing import Literal

import click

from smmlab.ansible.read_inventory import ask_ansible
from smmlab.ansible.request import Request
from smmlab.cli.ansible_flags import ansible_flags
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab


class HostThenWords(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click drops the `--`, and would take the first word after it for a missing HOST."""
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["words"] = (*(ctx.params.get("words") or ()), *args[split + 1 :])
        return rest


def exec_for_host(
    lab: Lab, job: Literal["ssh", "console"], host: str, words: Sequence[str]
) -> None:
    on_terminal = os.isatty(0) and os.isatty(1)
    argv = ask_ansible(lab, Request(job, ansible_flags(), host, words, on_terminal))
    os.chdir(lab.root)  # the inventory's relative paths start there
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a program inherits that
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        raise UsageError(f"cannot run {argv[0]}: {error.strerror}") from error
