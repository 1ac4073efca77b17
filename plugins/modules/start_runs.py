# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Makes the folder of each run that was planned
extends_documentation_fragment: smmlab.lab.step.start_runs
"""
