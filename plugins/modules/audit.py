# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Audits one host, stores what it found, and fails on any problem
extends_documentation_fragment: smmlab.lab.step.audit
"""
