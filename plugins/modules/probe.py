# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Compares a host's real files, users and units with those wanted, without...
extends_documentation_fragment: smmlab.lab.step.probe
"""
