"""Starting an unattended night, and reporting one that cannot start."""

import os
from collections.abc import Sequence
from contextlib import chdir, suppress
from datetime import UTC, datetime

from smmlab.ansible.playbook import INTERRUPTED
from smmlab.core.errors import LabError, UsageError
from smmlab.core.packages import NO_UPGRADES_VARIABLE
from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.firmware.commits import find_ref
from smmlab.results.clock import is_future
from smmlab.results.nights import read_nights
from smmlab.workflows.nightly import checkout
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import Settings


def check_startable(lab: Lab, settings: Settings) -> None:
    """A ref has its own experiments, which only its night can read."""
    if settings.ref:
        find_ref(lab, settings.ref, settings.repository)
    else:
        with chdir(lab.root):
            for name in settings.experiments:
                load_experiment(name, lab)


def check_flags_in_files(flags: Sequence[str], starter: str, *, can_ask: bool) -> None:
    """They become the arguments of another command, which anyone on this machine can read."""
    for flag in flags:
        name, _, value = flag.partition("=")
        if name == "--extra-vars" and not value.startswith("@"):
            raise UsageError(f"{starter} takes variables only from a file: give -e @FILE")
        asks = name.startswith("--ask-") or value.rpartition("@")[2] == "prompt"
        if asks and not can_ask:
            raise UsageError(f"{starter} cannot answer {flag}: give that password in a file")


def detach_from_terminal(secret_variables: Sequence[str]) -> None:
    """Nothing that it starts can ask a question, upgrade a package or see a secret."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.environ[NO_UPGRADES_VARIABLE] = "1"
    for name in secret_variables:
        os.environ.pop(name, None)


def run_night_from_ref(lab: Lab, settings: Settings, ref: str, arguments: Sequence[str]) -> int:
    """A ref that cannot even end its night is reported from here."""
    began = datetime.now(UTC)
    try:
        status = checkout.run_from_ref(lab, ref, settings.repository, arguments)
        ended = status in (0, INTERRUPTED)
        with suppress(LabError):
            finished = (night.started for night in read_nights(lab) if night.finished)
            ended = ended or any(time >= began and not is_future(time) for time in finished)
        if ended:
            return status
        raise LabError(f"smmlab at {ref} stopped with status {status} before its night was done")
    except LabError as error:
        report_failed_start(lab, settings, error)
        raise


def report_failed_start(lab: Lab, settings: Settings, error: LabError) -> None:
    record = NightRecord(lab, None)
    record.note("start", "failed", str(error))
    from smmlab.workflows.nightly.finish import end_night, refresh_report

    end_night(record, settings, None, measured=False)
    refresh_report(record)
