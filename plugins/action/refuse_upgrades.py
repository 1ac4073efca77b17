"""During a night, fails if installing some packages would upgrade others."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Machine, Packages
from smmlab.core.packages import refuse_upgrades


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, names: Packages, host: Machine) -> Result:
        shell = self.shell_on(host, root=False)
        refuse_upgrades(names, lambda argv: shell.run(argv, timeout=600).check().stdout)
        return {}
