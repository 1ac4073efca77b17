# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Installs Debian packages in a VM
extends_documentation_fragment: smmlab.lab.step.install_in_vm
"""
