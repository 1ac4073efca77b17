# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Says which of some Debian packages a machine lacks
extends_documentation_fragment: smmlab.lab.step.missing_packages
"""
