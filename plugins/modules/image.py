# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Writes a laptop's disk image into the lab's state
extends_documentation_fragment: smmlab.lab.step.image
"""
