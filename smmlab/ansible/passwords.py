"""Ansible's password prompts, each put to the user once for a whole command."""

import getpass
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from smmlab.ansible.request import MemoryFile
from smmlab.core.errors import UsageError


@contextmanager
def asking_once(typed: MemoryFile) -> Iterator[None]:
    ask = getpass.getpass

    def remembered(prompt: str = "", stream: object = None) -> str:
        answers: dict[str, str] = typed.read()
        if prompt not in answers:
            try:
                with warnings.catch_warnings(action="ignore"):  # that a pipe is no terminal
                    answers[prompt] = ask(prompt)
            except EOFError:
                wanted = prompt.partition("[")[0].strip(": ")
                raise UsageError(f"nobody typed the {wanted}. Give it in a file") from None
            typed.write(answers)
        return answers[prompt]

    # Ctrl-C arrives as SIGTERM. An exception lets getpass turn the terminal's echo back on.
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    getpass.getpass = remembered
    try:
        yield
    finally:
        getpass.getpass = ask
        signal.signal(signal.SIGTERM, before)
