# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Builds the server for a host's release and installs it
extends_documentation_fragment: smmlab.lab.step.install_server
"""
