# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Makes a VM's chip, disk and definition
extends_documentation_fragment: smmlab.lab.step.vm
"""
