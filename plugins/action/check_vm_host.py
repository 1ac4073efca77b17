"""Refuses a VM's machine unless it runs Debian and its sshd forwards connections.

It returns `is_controller`, and under --check `is_off` for a laptop that does not answer.
"""

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Machine
from smmlab.ansible.vm_hosts import route_to
from smmlab.core.errors import HostLostError
from smmlab.hosts.vm.vm_host import require_fit_machine


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, host: Machine) -> Result:
        route = route_to(host, self.variables)
        try:
            if route:
                require_fit_machine(route, self.shell_on(host, root=True))
        except HostLostError:
            if not self.may_be_off(host):
                raise
            return {**would(f"be made and flashed as needed, once {host} is up"), "is_off": True}
        return {"is_controller": route is None}
