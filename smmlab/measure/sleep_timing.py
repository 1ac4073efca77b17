"""Timing one sleep of a host that has the sleep guard."""

import time

from smmlab.core.errors import LabError, NotAvailableError
from smmlab.firmware.rom.image import SLEEP_GUARD
from smmlab.hosts.flashed import has_feature
from smmlab.hosts.host import Host
from smmlab.provision.sleep_guard.enrol import EXPERIMENT_PASSWORD, enrol
from smmlab.provision.sleep_guard.handler import Action, ask_guard
from smmlab.provision.sleep_guard.record import read_record
from smmlab.provision.sleep_guard.relay import Relay
from smmlab.provision.sleep_guard.sleep_and_wake import unlock_key


def time_sleep(host: Host) -> dict[str, dict[str, float]]:
    """Each step's metrics. The enrolment is its own, and the unlocking ends it."""
    if not has_feature(host, SLEEP_GUARD):
        raise NotAvailableError("it needs sleep_guard=true, and `smmlab up`")
    if ask_guard(Relay(host.shell), Action.STATUS).state == "not enrolled":
        enrol(host, EXPERIMENT_PASSWORD, [], 1, for_experiment=True)
    elif not ((enrolment := read_record(host).enrolment) and enrolment.is_for_experiment):
        raise NotAvailableError("it has your password in this boot. Run `smmlab down`, then `up`")

    # The firmware's hook would send the same request, but nothing could time it there.
    locking, unlocking = Relay(host.shell), Relay(host.shell)
    ask_guard(locking, Action.LOCK)
    began = time.monotonic()
    host.suspend()
    asleep = time.monotonic()
    host.wake()
    awake = time.monotonic()
    if not unlock_key(host, unlocking, EXPERIMENT_PASSWORD):
        raise LabError("its key was not locked while it slept")
    unlocked, lock = time.monotonic(), locking.seconds["guard"]
    return {
        "suspend": {"added_time": lock, "whole_time": asleep - began + lock, "smm_time": lock},
        "wake": {
            "added_time": unlocked - awake,
            "whole_time": unlocked - asleep,
            "smm_time": unlocking.seconds["guard"],
            "tpm_time": unlocking.seconds["tpm"],
        },
    }
