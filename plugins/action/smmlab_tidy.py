"""Undoes what a measurement that was killed has left on a host."""

from smmlab.bench.leftovers import undo_leftovers
from smmlab.bridge.action import Result
from smmlab.bridge.powered import PoweredAction


class ActionModule(PoweredAction):
    def step(self) -> Result:
        undone = undo_leftovers(self.switch)
        return {"changed": undone, "msg": "undid what an interrupted run had set" * undone}
