# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Refuses a VM's machine unless it runs Debian and its sshd forwards connections
extends_documentation_fragment: smmlab.lab.step.check_vm_host
"""
