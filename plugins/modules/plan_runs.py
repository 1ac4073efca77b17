# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Plans a run for each part of each experiment
extends_documentation_fragment: smmlab.lab.step.plan_runs
"""
