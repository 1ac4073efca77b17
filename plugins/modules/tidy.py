# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Undoes what a measurement that was killed has left on a host
extends_documentation_fragment: smmlab.lab.step.tidy
"""
