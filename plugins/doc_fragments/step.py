"""Describes each action plugin to ansible-doc, from its docstrings and its step's signature.

ansible-doc reads only plugins/modules/NAME.py, which names the fragment `step.NAME`.
"""

import inspect
import json
from importlib import import_module
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from smmlab.ansible.role_files import ansible_type
from smmlab.ansible.variables import ROLE_SETTINGS, role_settings
from smmlab.power.settings import PowerSettings


class ModuleDocFragment:
    def __getattr__(self, name: str) -> str:
        if not name.isupper():  # Ansible asks for fragments in capitals
            raise AttributeError(name)
        plugin = import_module(f"ansible_collections.smmlab.lab.plugins.action.{name.lower()}")
        paragraphs = [" ".join(part.split()) for part in str(plugin.__doc__).split("\n\n")]
        _self, *parameters = inspect.signature(plugin.ActionModule.step).parameters.values()
        options = {each.name: _argument(each) for each in parameters}
        return json.dumps({"module": name.lower(), "description": paragraphs, "options": options})


def _argument(parameter: inspect.Parameter) -> dict[str, Any]:
    field = FieldInfo.from_annotation(parameter.annotation)
    stated = [each for each in field.metadata if isinstance(each, str)]
    option = {**ansible_type(field), "description": stated or _description(parameter.name)}
    if parameter.default is parameter.empty:
        option["required"] = True
    elif parameter.default is not None:
        option["default"] = parameter.default
    model = role_settings("power") if field.annotation is PowerSettings else field.annotation
    if isinstance(model, type) and issubclass(model, BaseModel):
        suboptions = {
            name: {**ansible_type(each), "description": each.description or _description(name)}
            for name, each in model.model_fields.items()
        }
        option |= {"type": "dict", "suboptions": suboptions}
    return option


def _description(variable: str) -> str:
    """That of the inventory's variable of this name, if there is one."""
    fields = [model.model_fields.get(variable) for model in ROLE_SETTINGS.values()]
    return next((field.description for field in fields if field and field.description), "")
