# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Readies a host for its power driver to turn it on again, as by Wake-on-LAN
extends_documentation_fragment: smmlab.lab.step.arm_power
"""
