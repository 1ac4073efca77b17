"""Makes a VM's chip, disk and definition. It shuts the VM down first if those must change."""

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Power, Vm
from smmlab.ansible.vm_hosts import route_to
from smmlab.core.modes import PROXY_PORT, all_modes
from smmlab.hosts.vm.create import make_vm, pending_change
from smmlab.hosts.vm.placement import new_placement
from smmlab.power.switch import Switch


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, vm: Vm, power: Power) -> Result:
        switch = Switch(self.host, power)
        place = new_placement(self.host.name, vm.vm_host, route_to(vm.vm_host, self.variables))
        ports = [PROXY_PORT, *(mode.port for mode in all_modes().values())]
        if self._task.check_mode:
            change = pending_change(self.host, vm, ports)
            return would(change) if change else {}
        changed, summary = make_vm(self.host, vm, place, ports, switch.shut_down)
        return {"changed": changed, "msg": summary}
