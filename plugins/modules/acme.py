# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Orders a certificate for the key in SMM if one is due, and reloads the units...
extends_documentation_fragment: smmlab.lab.step.acme
"""
