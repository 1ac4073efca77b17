# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Takes every host's lease
extends_documentation_fragment: smmlab.lab.step.lease
"""
