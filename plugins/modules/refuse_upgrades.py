# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: During a night, fails if installing some packages would upgrade others
extends_documentation_fragment: smmlab.lab.step.refuse_upgrades
"""
