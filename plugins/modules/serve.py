# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Issues the certificates that a host needs, and starts its servers
extends_documentation_fragment: smmlab.lab.step.serve
"""
