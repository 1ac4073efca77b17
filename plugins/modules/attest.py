# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Attests one host, and stores the outcome
extends_documentation_fragment: smmlab.lab.step.attest
"""
