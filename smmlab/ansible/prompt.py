"""Asking the user through Ansible, whose workers have no terminal of their own."""

import os
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from smmlab.core.errors import LabError

_ANSWER_SECONDS = 1800


class TerminalPrompt:
    @property
    def is_interactive(self) -> bool:
        stdin = Path(f"/proc/{os.getppid()}/fd/0").readlink()
        return str(stdin).startswith(("/dev/pts/", "/dev/tty", "/dev/console"))

    def confirm(self, request: str) -> None:
        if not self.is_interactive:
            raise LabError(f"{request} Then run this again.")
        prompt = f"\n{request}\nType yes when that is done, or anything else to stop: "
        try:
            answer = Display().prompt_until(prompt, seconds=_ANSWER_SECONDS)
        except AnsibleError:
            answer = b""
        if answer.strip().lower() != b"yes":
            raise LabError(f"stopped, as this was not confirmed: {request}")
