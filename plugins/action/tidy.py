"""Undoes what a measurement that was killed has left on a host."""

from smmlab.ansible.action import LabAction, Result
from smmlab.measure.leftovers import undo_leftovers


class ActionModule(LabAction):
    def step(self) -> Result:
        undone = undo_leftovers(self.switch)
        return {"changed": undone, "msg": "undid what an interrupted run had set" if undone else ""}
