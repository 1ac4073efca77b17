# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Chooses a host's modes, builds their programs, and lists all that the host...
extends_documentation_fragment: smmlab.lab.step.plan_servers
"""
