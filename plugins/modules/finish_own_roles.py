# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Notes on the host that the lab's own roles have finished
extends_documentation_fragment: smmlab.lab.step.finish_own_roles
"""
