# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Checks that one host is fit to measure
extends_documentation_fragment: smmlab.lab.step.health
"""
