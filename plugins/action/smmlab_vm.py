"""Makes a VM's chip, disk and definition, shutting it down first if those must change."""

from smmlab.bridge.action import Result
from smmlab.bridge.powered import PoweredAction
from smmlab.bridge.vms import route_to
from smmlab.modes import PROXY_PORT, all_modes
from smmlab.vm.making import make_vm
from smmlab.vm.settings import VmSettings
from smmlab.vm.site import new_placement


class ActionModule(PoweredAction):
    def step(self) -> Result:
        vm = self.settings(VmSettings)
        place = new_placement(self.host.name, vm.vm_host, route_to(vm.vm_host, self.variables))
        ports = [PROXY_PORT, *(mode.port for mode in all_modes().values())]
        changed, summary = make_vm(self.host, vm, place, ports, self.switch.shut_down)
        return {"changed": changed, "msg": summary}
