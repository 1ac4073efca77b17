# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Asks one host's integrity monitor for a fresh verdict, and stores the outcome
extends_documentation_fragment: smmlab.lab.step.integrity
"""
