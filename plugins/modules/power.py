# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Turns a host on or off, or power-cycles one that is on and does not answer
extends_documentation_fragment: smmlab.lab.step.power
"""
