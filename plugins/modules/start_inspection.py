# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Settles the one folder that all hosts' inspections of one kind go to
extends_documentation_fragment: smmlab.lab.step.start_inspection
"""
