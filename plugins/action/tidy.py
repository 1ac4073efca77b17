"""Undoes what a measurement that was killed has left on a host."""

from smmlab.ansible.action import LabAction, Result
from smmlab.ansible.arguments import Power
from smmlab.measure.leftovers import undo_leftovers
from smmlab.power.switch import Switch


class ActionModule(LabAction):
    def step(self, power: Power) -> Result:
        undone = undo_leftovers(Switch(self.host, power))
        return {"changed": undone, "msg": "undid what an interrupted run had set" if undone else ""}
