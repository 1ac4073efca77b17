# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Scans all of one host's servers
extends_documentation_fragment: smmlab.lab.step.scan
"""
