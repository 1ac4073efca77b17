# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Shuts a host down
extends_documentation_fragment: smmlab.lab.step.power_off
"""
