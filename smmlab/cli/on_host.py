"""Handing the terminal over to a program that reaches one host."""

import os
import signal
from collections.abc import Sequence
from typing import Literal

from smmlab.ansible.read_inventory import ask_ansible
from smmlab.ansible.request import Request
from smmlab.cli.ansible_flags import ansible_flags
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab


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
