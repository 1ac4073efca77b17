# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Refuses a host that is not Debian 12 or 13 on x86-64 with systemd
extends_documentation_fragment: smmlab.lab.step.check_system
"""
