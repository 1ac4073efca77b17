from smmlab.ansible.ssh_plugin import LabConnection, take_options_of_ssh

DOCUMENTATION = """
name: ssh
short_description: Connect by ssh, to a lab's VMs and laptops too
description:
  - This is P(ansible.builtin.ssh#connection), with all of its options, for any ordinary host.
  - It logs in to a VM, and to a laptop that runs the lab's disk image, as root with the lab's key.
  - It keeps no connection to a VM or a laptop from one task to the next, as the lab restarts them.
author: The smmlab authors
"""


class Connection(LabConnection):
    pass


take_options_of_ssh(__name__)
