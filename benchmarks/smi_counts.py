"""The instructions in SMM for each signature of a batch, or each page of a slice, in a lab's VM."""

import argparse
import json
from pathlib import Path

from smmlab.core.modes import BIN_DIR
from smmlab.core.places import Lab
from smmlab.hosts.shell import Session
from smmlab.hosts.vm import counter_plugin
from smmlab.hosts.vm.network import ssh_config
from smmlab.hosts.vm.placement import VmFolder, open_vm_folder
from smmlab.measure.counting.block_counts import END_OF_SMI, SMM, BlockCounts

AMOUNTS = {"sign": (1, 8), "slice": (4, 256)}
WINDOW = ("--workload=idle", "--period-us=50000", "--milliseconds=10000")


def count_each(shell: Session, folder: VmFolder, source: str, amount: int) -> float:
    """smmlab-interfere keeps the mailslot to itself, so others add SMIs only as it starts."""
    command = [f"{BIN_DIR}/smmlab-interfere", *WINDOW, f"--source={source}", f"--amount={amount}"]
    before = BlockCounts.parse(counter_plugin.read_counts(folder))
    window = json.loads(shell.run(command).check().output)
    counted = BlockCounts.parse(counter_plugin.read_counts(folder)).since(before)
    return counted.instructions(SMM, END_OF_SMI) / (len(window["smis"]) * amount)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lab", type=Path, help="it must be up")
    parser.add_argument("source", choices=AMOUNTS, help="slice needs an integrity_monitor")
    parser.add_argument("--host", default="vm1")
    options = parser.parse_args()
    lab, host = Lab(options.lab.resolve()), options.host
    login = ["ssh", "-F", str(ssh_config(lab, host)), host, "sh"]
    with Session(host, login) as shell, open_vm_folder(lab, host) as folder:
        counter_plugin.switch_counter(folder, counter_plugin.EVERYTHING)
        try:
            for amount in AMOUNTS[options.source]:
                each = count_each(shell, folder, options.source, amount)
                print(f"{amount} in an SMI: {each:,.0f} instructions each")
        finally:
            counter_plugin.switch_counter(folder, counter_plugin.OFF)


if __name__ == "__main__":
    main()
