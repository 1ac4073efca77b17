# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Says what a flash host lacks, of what the lab can give it
extends_documentation_fragment: smmlab.lab.step.flash_host_facts
"""
