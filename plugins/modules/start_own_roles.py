# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Finds the lab's own roles for a stage, and notes their start on the host
extends_documentation_fragment: smmlab.lab.step.start_own_roles
"""
