# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Restarts a host through the lab's power switch
extends_documentation_fragment: smmlab.lab.step.reboot
"""
