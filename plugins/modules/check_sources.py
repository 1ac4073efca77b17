# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Refuses a host that is behind its sources or the inventory
extends_documentation_fragment: smmlab.lab.step.check_sources
"""
