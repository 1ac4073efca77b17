"""Undoes what a measurement that was killed has left on a host."""

from smmlab.ansible.action import LabAction, Result, would
from smmlab.ansible.arguments import Power
from smmlab.measure.leftovers import undo_leftovers
from smmlab.power.switch import Switch


class ActionModule(LabAction):
    _supports_check_mode = True

    def step(self, power: Power) -> Result:
        undone = undo_leftovers(Switch(self.host, power), dry_run=self._task.check_mode)
        if undone and self._task.check_mode:
            return would("undo what an interrupted run has set")
        return {"changed": undone, "msg": "undid what an interrupted run had set" if undone else ""}
