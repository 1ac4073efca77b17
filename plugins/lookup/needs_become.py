from smmlab.ansible.needs_become import NeedsBecome

DOCUMENTATION = """
name: needs_become
short_description: Whether a task needs become to run as root
description:
  - This is false if the task's host, or the one that it is delegated to, is logged in to as root.
    Such a host may have no sudo.
  - It reads the settings of Ansible and ssh, and makes no connection.
author: The smmlab authors
"""

RETURN = """
_raw:
  description: Whether to become root.
  type: list
  elements: bool
"""


class LookupModule(NeedsBecome):
    pass
