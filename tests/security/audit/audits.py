"""What the tests on real VMs share."""

import json

from smmlab.results.audits import Audit
from smmlab.results.inspections import read_inspections

VANTAGES = ("server-memory", "root", "bus", "dram")
SOUND = {
    "nginx": [True, True, True, True],
    "openssl": [True, True, True, True],
    "inprocess": [True, True, True, True],
    "process": [False, True, True, True],
    "smm": [False, False, False, True],
    "sealed": [False, True, False, False],
    "tpm": [False, False, False, False],
}
REGISTERS = "od -An -tx1 -j157 -N2 /sys/bus/pci/devices/0000:00:00.0/config"


def matrix(printed):
    found = {(row["mode"], row["vantage"]): row["found"] for row in json.loads(printed)}
    return {mode: [found[mode, vantage] for vantage in VANTAGES] for mode in SOUND}


def newest(lab):
    return read_inspections(lab, Audit)[-1].found


def locks(audit):
    return {lock.name: lock.holds for lock in audit.locks}
