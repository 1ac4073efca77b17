# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Answers `status` for one host
extends_documentation_fragment: smmlab.lab.step.status
"""
