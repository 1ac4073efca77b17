# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Builds the report from the lab's results
extends_documentation_fragment: smmlab.lab.step.report
"""
