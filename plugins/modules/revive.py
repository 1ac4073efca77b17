# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Power-cycles a host that is on and does not answer
extends_documentation_fragment: smmlab.lab.step.revive
"""
