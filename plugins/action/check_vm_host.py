"""Refuses a VM's machine unless it runs Debian and its sshd forwards connections.

It returns `is_controller`.
"""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Machine
from smmlab.ansible.vm_hosts import route_to
from smmlab.hosts.vm.vm_host import require_fit_machine


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, host: Machine) -> Result:
        route = route_to(host, self.variables)
        if route:
            require_fit_machine(route, self.shell_on(host, root=True))
        return {"is_controller": route is None}
