"""The base of the action plugins that turn a host on or off. Their roles depend on `power`."""

from functools import cached_property

from smmlab.ansible.action import LabAction
from smmlab.power.settings import PowerSettings
from smmlab.power.switch import Switch


class PowerAction(LabAction):
    @cached_property
    def switch(self) -> Switch:
        return Switch(self.host, self.settings(PowerSettings))
