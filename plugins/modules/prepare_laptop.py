# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Prepares a laptop's system, rebooting it if its kernel needs an argument
extends_documentation_fragment: smmlab.lab.step.prepare_laptop
"""
