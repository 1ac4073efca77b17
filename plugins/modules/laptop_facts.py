# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Says whether a laptop may be set up now, and what it has already
extends_documentation_fragment: smmlab.lab.step.laptop_facts
"""
