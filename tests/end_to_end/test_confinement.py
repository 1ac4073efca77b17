"""The walls around the deployed services, as the guest's kernel reports them."""

import pytest

from smmlab.core.modes import all_modes
from smmlab.hosts.deployed import units_of

pytestmark = pytest.mark.vm

# For each process of each unit: its count of seccomp filters, and whether /proc/sys is read-only.
WALLS = """
for unit in {units}; do
  for pid in $(cat /sys/fs/cgroup/system.slice/*/$unit/cgroup.procs); do
    echo $unit $(grep Seccomp_filters /proc/$pid/status | cut -f2) \
      $(grep -c ' /proc/sys ro,' /proc/$pid/mountinfo)
  done
done
"""


def test_every_unit_has_the_same_protections_and_ours_add_one_filter(vm_lab):
    units = [unit for mode in all_modes().values() for unit in units_of(mode)]
    said = vm_lab.ssh(WALLS.format(units=" ".join(units))).stdout
    walls = {(unit, int(n), int(ro)) for unit, n, ro in map(str.split, said.splitlines())}
    nginx = all_modes()["nginx"].unit
    (systemds,) = (filters for unit, filters, _ in walls if unit == nginx)
    assert systemds > 0
    assert walls == {(unit, systemds + (unit != nginx), 1) for unit in units}
