# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Builds the planned variants for one host, and checks that it may be given them
extends_documentation_fragment: smmlab.lab.step.build_variants
"""
