"""Ending an Ansible worker whose playbook or command has been killed."""

import os
import select
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from smmlab.hosts.lease.processes import Process


def exit_with_parent(
    playbook: Process, command: Process | None, is_writing: Callable[[], bool]
) -> None:
    """Ansible puts each worker in a session of its own, where it would go on for hours."""

    def watch() -> None:
        descriptors = [process.descriptor() for process in (playbook, command) if process]
        if None not in descriptors:
            select.select([each for each in descriptors if each is not None], [], [])
        while is_writing():
            time.sleep(0.1)
        if descriptors[0] is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(descriptors[0], signal.SIGTERM)
        os.killpg(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
