# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Takes all of one host's samples, or those that it still lacks
extends_documentation_fragment: smmlab.lab.step.measure
"""
