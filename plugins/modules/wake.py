# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Wakes a host that has the sleep guard, and unlocks its key with the password
extends_documentation_fragment: smmlab.lab.step.wake
"""
