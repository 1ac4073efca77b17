# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Puts a ROM on one host's chip, boots it, and confirms what it runs
extends_documentation_fragment: smmlab.lab.step.flash
"""
