# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Suspends a host that has the sleep guard, or sets its passwords
extends_documentation_fragment: smmlab.lab.step.sleep
"""
