# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Builds a host's firmware into the lab directory
extends_documentation_fragment: smmlab.lab.step.firmware
"""
