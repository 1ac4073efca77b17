# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Fills the cache with sources, the build root and the guest image
extends_documentation_fragment: smmlab.lab.step.prefetch
"""
