"""Makes a VM's chip, disk and definition. It shuts the VM down first if those must change."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Power, Vm
from smmlab.ansible.vm_hosts import route_to
from smmlab.core.modes import PROXY_PORT, all_modes
from smmlab.hosts.vm.create import make_vm
from smmlab.hosts.vm.placement import new_placement
from smmlab.power.switch import Switch


class ActionModule(LabAction):
    def step(self, vm: Vm, power: Power) -> Result:
        switch = Switch(self.host, power)
        place = new_placement(self.host.name, vm.vm_host, route_to(vm.vm_host, self.variables))
        ports = [PROXY_PORT, *(mode.port for mode in all_modes().values())]
        changed, summary = make_vm(self.host, vm, place, ports, switch.shut_down)
        return {"changed": changed, "msg": summary}
