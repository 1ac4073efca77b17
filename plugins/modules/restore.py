# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Puts a stored backup on a host's chip
extends_documentation_fragment: smmlab.lab.step.restore
"""
